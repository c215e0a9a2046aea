package dev.bloomguard.spring.internal.jpa;

/** Says why a guard cannot be inferred safely, and how to name one instead. The caller adds the place. */
final class NotInferable extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    NotInferable(String cause) {
        super("The guard cannot be inferred: " + cause + ". Name a guard instead, as in @BloomGuarded(\"users\"),"
                + " give it a source, as in bloom-guard.guards.users.query=select id from users, and put @BloomAdd on"
                + " every method that writes its keys: such a guard learns nothing from Hibernate.");
    }

    /** For a method that says too little, on an attribute that may well do. */
    NotInferable(String cause, Class<?> entity) {
        super("The guard cannot be inferred: " + cause + ". If the method finds nothing unless one attribute equals its"
                + " key, name a guard instead, as in @BloomGuarded(\"by-key\"), and set"
                + " bloom-guard.guards.by-key.entity=" + entity.getSimpleName() + " and"
                + " bloom-guard.guards.by-key.attribute. Otherwise remove the annotation.");
    }
}
