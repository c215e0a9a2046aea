package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.bloomguard.internal.Defaults;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** Keeps docs/reference.md in step with the code. */
class ReferenceTest {

    private static final Pattern ROW = Pattern.compile("(?m)^\\| `([^`]+)` \\| (?:`([^`]+)` )?\\|");

    private static String section(String heading) throws Exception {
        String page = Files.readString(Path.of("../docs/reference.md"));
        assertThat(page).contains("# " + heading + "\n");
        return page.substring(page.indexOf("# " + heading + "\n")).split("\n#+ ", -1)[0];
    }

    private static Map<String, String> defaultsIn(String heading, String prefix) throws Exception {
        Map<String, String> defaults = new TreeMap<>();
        ROW.matcher(section(heading))
                .results()
                .forEach(row -> defaults.put(prefix + row.group(1), String.valueOf(row.group(2))));
        return defaults;
    }

    @Test
    void listsEveryPropertyWithItsDefault() throws Exception {
        List<Map<String, Object>> metadata = JsonPath.read(
                Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json")),
                "$.properties");
        // Those under "management" are Boot's own, for any endpoint.
        metadata.removeIf(it -> it.get("name").toString().startsWith("management."));
        Map<String, String> actual = new TreeMap<>();
        metadata.forEach(it -> actual.put((String) it.get("name"), String.valueOf(it.get("defaultValue"))));
        Map<String, String> documented = defaultsIn("Application properties", "bloom-guard.");
        documented.putAll(defaultsIn("Guard properties", "bloom-guard.defaults."));

        assertThat(documented).isEqualTo(actual);
        assertThat(metadata).allSatisfy(property -> assertThat(property).containsKey("description"));
    }

    @Test
    void theListedDefaultsAreTheEngines() throws Exception {
        Binder listed = new Binder(new MapConfigurationPropertySource(defaultsIn("Guard properties", "")));
        Map<String, Object> engine = Map.of(
                "error-rate", Defaults.ERROR_RATE,
                "rebuild-every", Defaults.REBUILD_EVERY,
                "overlap", Defaults.OVERLAP,
                "catch-up.every", Defaults.CATCH_UP_EVERY,
                "confirm.every", Defaults.CONFIRM_EVERY,
                "audit.one-in", Defaults.AUDIT_ONE_IN,
                "audit.max-per-second", Defaults.AUDITS_PER_SECOND);

        engine.forEach((name, value) -> assertThat(
                        (Object) listed.bind(name, value.getClass()).get())
                .as(name)
                .isEqualTo(value));
    }

    @Test
    void listsEveryAttributeOfTheAnnotations() throws Exception {
        for (Class<?> annotation : List.of(BloomGuarded.class, BloomAdd.class)) {
            String section = section("`@" + annotation.getSimpleName() + "`");
            for (Method attribute : annotation.getDeclaredMethods()) {
                assertThat(section).contains("| `" + attribute.getName() + "` |");
            }
        }
    }
}
