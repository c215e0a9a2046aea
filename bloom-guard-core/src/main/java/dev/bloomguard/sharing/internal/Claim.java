package dev.bloomguard.sharing.internal;

/**
 * A caller's proof that its id is its own. The server accepts it if it has either stamp for that id, or none.
 *
 * @param held the stamp that the server is known to have had
 * @param next the stamp that it is to keep from now on
 */
public record Claim(String held, String next) {

    static final Claim NONE = new Claim("", "");

    boolean replacesStamp() {
        return !next.equals(held);
    }
}
