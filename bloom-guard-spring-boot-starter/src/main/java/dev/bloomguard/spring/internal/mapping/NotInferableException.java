package dev.bloomguard.spring.internal.mapping;

/** Says why a guard cannot be inferred safely, and what to do instead. The caller adds the place. */
public final class NotInferableException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    private static final String NAME_A_GUARD =
            "name a guard, as in @BloomGuarded(\"users\"), and give it a source, as in"
                    + " bloom-guard.guards.users.query=select id from users.";

    private NotInferableException(String cause, String wayOut) {
        super("The guard cannot be inferred: " + cause + ". " + wayOut);
    }

    /** The mapping does not tell where or how the keys are stored. */
    public static NotInferableException forMapping(String cause) {
        return new NotInferableException(cause, "Instead, " + NAME_A_GUARD);
    }

    /** The method's name does not identify a key, but a guard on an attribute that the user names would work. */
    public static NotInferableException forMethod(String cause, Class<?> entity) {
        return new NotInferableException(
                cause,
                "If the method finds nothing unless one attribute equals its key, name a guard's entity and attribute,"
                        + " as in @BloomGuarded(entity = " + entity.getSimpleName() + ".class, attribute = \"sku\")."
                        + " Otherwise remove the annotation.");
    }
}
