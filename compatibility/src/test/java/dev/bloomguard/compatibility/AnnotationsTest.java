package dev.bloomguard.compatibility;

import static dev.bloomguard.compatibility.Version.CURRENT;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ObjectUtils;

/** Checks the defaults of annotations, which japicmp does not look at. */
class AnnotationsTest {

    private static final String REQUIRED = "no default";

    @ParameterizedTest
    @MethodSource(Release.ALL)
    void attributesKeepTheirDefaultsAndNewOnesHaveOne(Release release) throws Exception {
        Map<String, Map<String, String>> released = release.call(AnnotationsTest::defaults);
        Map<String, Map<String, String>> current = CURRENT.call(AnnotationsTest::defaults);

        assertThat(released).isNotEmpty();
        released.forEach((annotation, attributes) -> {
            Map<String, String> optional = new TreeMap<>(attributes);
            optional.values().removeIf(REQUIRED::equals);
            assertThat(current.get(annotation)).as(annotation).containsAllEntriesOf(optional);

            Map<String, String> added = new TreeMap<>(current.get(annotation));
            added.keySet().removeAll(attributes.keySet());
            assertThat(added).as("the new attributes of %s", annotation).doesNotContainValue(REQUIRED);
        });
    }

    /** Gives the default of each attribute of each public annotation. */
    private static Map<String, Map<String, String>> defaults() throws Exception {
        Map<String, Map<String, String>> annotations = new TreeMap<>();
        for (Resource file :
                new PathMatchingResourcePatternResolver().getResources("classpath*:dev/bloomguard/spring/*.class")) {
            Class<?> type =
                    Class.forName("dev.bloomguard.spring." + file.getFilename().replace(".class", ""));
            if (type.isAnnotation()) {
                Map<String, String> attributes = new TreeMap<>();
                for (Method attribute : type.getDeclaredMethods()) {
                    Object value = attribute.getDefaultValue();
                    attributes.put(attribute.getName(), value == null ? REQUIRED : ObjectUtils.nullSafeToString(value));
                }
                annotations.put(type.getName(), attributes);
            }
        }
        return annotations;
    }
}
