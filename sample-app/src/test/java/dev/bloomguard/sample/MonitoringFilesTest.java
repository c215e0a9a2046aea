package dev.bloomguard.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bloomguard.testservers.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The alert rules and the dashboard that users copy. */
class MonitoringFilesTest {
    private static final Path FOLDER = Path.of("../monitoring");
    private static final Pattern SERIES = Pattern.compile("bloomguard_\\w+");
    private static final Pattern LABEL = Pattern.compile("\\b(mode|cause|result)!?=(\"[\\w-]+\")");

    @Test
    void eachAlertFiresWhenItShouldAndOnlyThen() throws Exception {
        promtool("test", "rules", FOLDER.resolve("alerts-test.yml").toString());
    }

    @Test
    void everyQueryOfTheDashboardIsValid(@TempDir Path folder) throws Exception {
        ObjectMapper json = new ObjectMapper();
        List<Map<String, String>> rules =
                json.readTree(FOLDER.resolve("dashboard.json").toFile()).findValuesAsText("expr").stream()
                        .map(query -> Map.of("record", "panel", "expr", query.replace("$__rate_interval", "5m")))
                        .toList();
        assertThat(rules).isNotEmpty();
        Path file = folder.resolve("panels.yml");
        json.writeValue(file.toFile(), Map.of("groups", List.of(Map.of("name", "panels", "rules", rules))));

        promtool("check", "rules", "--lint=none", file.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"alerts.yml", "alerts-test.yml", "dashboard.json", "../docs/operations.md"})
    void everySeriesAndLabelExists(String file) throws Exception {
        String text = Files.readString(FOLDER.resolve(file));
        String scrape = Instance.shared().page("/actuator/prometheus");

        assertThat(SERIES.matcher(text).results().map(MatchResult::group))
                .isNotEmpty()
                .allMatch(series -> scrape.contains("\n" + series + "{"));
        assertThat(LABEL.matcher(text).results().map(label -> label.group(1) + "=" + label.group(2)))
                .allMatch(scrape::contains);
    }

    private static void promtool(String... arguments) throws Exception {
        List<String> command =
                new ArrayList<>(List.of(Programs.require("promtool").toString()));
        command.addAll(List.of(arguments));
        Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(tool.getInputStream().readAllBytes(), UTF_8);
        assertThat(tool.waitFor()).as(output).isZero();
    }
}
