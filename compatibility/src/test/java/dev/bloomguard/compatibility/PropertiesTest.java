package dev.bloomguard.compatibility;

import static dev.bloomguard.compatibility.Version.CURRENT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

class PropertiesTest {

    private static final Pattern MAP_OF = Pattern.compile("java\\.util\\.Map<java\\.lang\\.String,(.+)>");

    @ParameterizedTest
    @MethodSource(Release.ALL)
    void everyPropertyKeepsItsTypeAndItsValues(Release release) throws Exception {
        Set<String> released = release.call(PropertiesTest::properties);

        assertThat(released)
                .as("a sample of each kind, to show that the metadata was understood")
                .contains(
                        "management.health.bloomguard.enabled: java.lang.Boolean",
                        "bloom-guard.redis.when-cut-off: REFUSE_WRITES",
                        "bloom-guard.guards.*.catch-up.every: java.time.Duration");
        assertThat(CURRENT.call(PropertiesTest::properties)).containsAll(released);
    }

    /** Gives a line for each property in the configuration metadata, or for each of its values if it is an enum. */
    private static Set<String> properties() throws Exception {
        Set<String> lines = new TreeSet<>();
        ClassLoader loader = PropertiesTest.class.getClassLoader();
        for (URL file : Collections.list(loader.getResources("META-INF/spring-configuration-metadata.json"))) {
            try (InputStream in = file.openStream()) {
                for (JsonNode property : new ObjectMapper().readTree(in).path("properties")) {
                    String name = property.path("name").asText();
                    if (name.matches(".*bloom-?guard.*")) {
                        describe(name, property.path("type").asText(), lines);
                    }
                }
            }
        }
        return lines;
    }

    private static void describe(String name, String typeName, Set<String> lines) throws ClassNotFoundException {
        Matcher map = MAP_OF.matcher(typeName);
        if (map.matches()) {
            describe(name + ".*", map.group(1), lines);
        } else if (typeName.contains("<")) {
            lines.add(name + ": " + typeName);
        } else {
            describe(name, ClassUtils.forName(typeName, null), lines);
        }
    }

    private static void describe(String name, Class<?> type, Set<String> lines) {
        if (type.isEnum()) {
            for (Object value : type.getEnumConstants()) {
                lines.add(name + ": " + ((Enum<?>) value).name());
            }
        } else if (type.getName().startsWith("dev.bloomguard.")) {
            // The metadata does not list what a map's values hold, so their class has to tell.
            ReflectionUtils.doWithFields(
                    type,
                    field -> describe(
                            name + "." + DataObjectPropertyName.toDashedForm(field.getName()), field.getType(), lines),
                    field -> !Modifier.isStatic(field.getModifiers()));
        } else {
            lines.add(name + ": " + ClassUtils.resolvePrimitiveIfNecessary(type).getName());
        }
    }
}
