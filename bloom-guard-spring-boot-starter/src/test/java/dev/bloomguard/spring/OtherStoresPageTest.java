package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the examples in docs/other-stores.md to the applications in consumer/ that run them on real servers. */
class OtherStoresPageTest {

    private static final Pattern CODE_BLOCK = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

    @ParameterizedTest
    @CsvSource({"A table and a column, sql/jdbc-template", "Spring Data, sql/data-jdbc mongodb-reactive"})
    void everySnippetIsCodeOfTheTestedApplication(String heading, String modules) throws IOException {
        String section = Files.readString(Path.of("../docs/other-stores.md"))
                .split("\n## " + heading + "\n", 2)[1]
                .split("\n## ", 2)[0];
        List<String> snippets = CODE_BLOCK
                .matcher(section)
                .results()
                .map(block -> withoutIndentation(block.group(1)))
                .toList();
        StringBuilder sources = new StringBuilder();
        for (String module : modules.split(" ", -1)) {
            sources.append(sourcesOf(module));
        }
        String application = withoutIndentation(sources.toString());

        assertThat(snippets)
                .isNotEmpty()
                .allSatisfy(snippet -> assertThat(application).contains(snippet));
    }

    private static String sourcesOf(String module) throws IOException {
        StringBuilder text = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("../consumer", module, "src/main"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                text.append(Files.readString(file));
            }
        }
        return text.toString();
    }

    private static String withoutIndentation(String code) {
        return code.replaceAll("(?m)^ +", "");
    }
}
