package dev.bloomguard.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Answers a lookup for a key that does not exist without calling the method, its cache or its transaction. A rejection
 * gives the empty form of the return type ({@code Optional.empty()}, an empty list, {@code false}, {@code null}) or
 * what {@link #orThrow} or {@link #orElse} describes, and the application's own advice runs on it. Absent keys run the
 * method until it has been seen to miss in just that way. If the key is a collection or an array, the method gets only
 * the keys that may exist.
 *
 * <pre>{@code
 * @BloomGuarded(table = "users", column = "id")
 * Optional<User> load(long id);
 * }</pre>
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface BloomGuarded {

    /**
     * The guard, as named under {@code bloom-guard.guards}. It may be left out beside a {@link #table} or an {@link #entity},
     * and on a Spring Data repository or a MyBatis-Plus mapper, where the guard is inferred.
     */
    String value() default "";

    /**
     * The entity that the method looks up, for a method that does not show it, such as one of a service. The guard is
     * then inferred from the entity's mapping, and needs no settings. The default, {@code void}, stands for none.
     */
    Class<?> entity() default void.class;

    /** The attribute of the {@link #entity} that the key is compared with. The default is its id. */
    String attribute() default "";

    /**
     * The table that the method looks its key up in, such as {@code "link"} or {@code "shop.link"}. With a {@link #column} it
     * makes a guard such as {@code link-code}, which needs no settings. Names need no quotes, even where SQL does.
     */
    String table() default "";

    /** The column of the {@link #table} that must equal the key. Several make a composite {@link #key}, in the same order. */
    String[] column() default {};

    /**
     * The key, as a SpEL expression over the parameters: {@code #id}, {@code #request.id}, or {@code {#tenant, #id}}
     * for a composite key. The default is the only parameter. If the expression throws, the call passes.
     */
    String key() default "";

    /**
     * The exception that the method throws for a missing key, and so a rejection too. Without {@link #orThrowWith}
     * it needs a constructor that takes nothing, or a message. The default, {@code Throwable} itself, stands for none.
     */
    Class<? extends Throwable> orThrow() default Throwable.class;

    /**
     * The arguments of the {@link #orThrow} exception's constructor, each as a SpEL expression over the parameters, such as
     * {@code "'Product ' + #sku + ' not found'"}. A single expression may also give the exception itself. If the exception
     * cannot be made, the call passes.
     */
    String[] orThrowWith() default {};

    /**
     * What the method returns for a missing key, as a SpEL expression over the parameters, such as
     * {@code "T(com.example.Reply).notFound(#id)"}. For a future, a {@code Mono} or a {@code suspend} function, it is the value
     * inside. It is evaluated for each rejection, and to check it at start-up, so it should have no side effects.
     */
    String orElse() default "";

    /**
     * Whether the method's {@code #result} is a miss, as a SpEL expression such as {@code "#result.code == 404"}. The default
     * is that the result equals {@link #orElse}, so set this for a class without {@code equals}, or with a timestamp.
     */
    String missIf() default "";

    /**
     * Whether the result has a place for every key of a collection, found or not: element i of a list or an array belongs to
     * key i, or a map has an entry for each key. The place of a rejected key then gets {@code null}, or the empty form of
     * the element's type.
     */
    boolean positional() default false;

    /**
     * How long to reject repeats of a call that passed the filter and found nothing, such as {@code "30s"}. Only for
     * methods whose result depends on their arguments alone. By default misses are not remembered.
     */
    String rememberMisses() default "";
}
