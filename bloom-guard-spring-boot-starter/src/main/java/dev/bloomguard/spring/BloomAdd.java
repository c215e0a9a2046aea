package dev.bloomguard.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Tells a guard the key of a row that the method writes. A key in an argument is added before the method runs. A
 * generated key, in the result or set on an argument, is added before the method's transaction commits, and at the
 * latest before the method returns.
 *
 * <pre>{@code
 * @BloomAdd(value = "users", key = "#result.id")
 * User register(NewUser user);
 * }</pre>
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Repeatable(BloomAdd.List.class)
public @interface BloomAdd {

    /** The guard's name. */
    String value();

    /**
     * The key, as a SpEL expression over the parameters and {@code #result}, which is the value inside an {@code
     * Optional}, future, {@code Mono} or {@code Flux}. The default is the only parameter. A collection or array adds
     * each element; null adds nothing. If the expression throws, or the method fails before a generated key can be
     * read, the guard is in doubt until its next scan.
     */
    String key() default "";

    /** Holds repeated annotations. */
    @Documented
    @Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @interface List {

        BloomAdd[] value();
    }
}
