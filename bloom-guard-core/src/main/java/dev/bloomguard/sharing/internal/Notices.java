package dev.bloomguard.sharing.internal;

/**
 * What holds for a guard on every instance.
 *
 * @param mode the mode that an operator has set
 * @param careful when a member last found a row that was written around the guard, unless an operator has trusted it since
 */
public record Notices(Notice mode, Notice careful) {

    static final Notices NONE = new Notices(Notice.NONE, Notice.NONE);
}
