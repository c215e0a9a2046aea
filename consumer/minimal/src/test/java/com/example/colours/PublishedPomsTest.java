package com.example.colours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuarded;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

/** Reads the POMs that lie beside the installed jars, to see which libraries they force on a user. */
class PublishedPomsTest {

    private static final String FORCED = "/*/*[local-name() = 'dependencies']/*"
            + "[not(*[local-name() = 'scope'][. = 'provided' or . = 'test'])]"
            + "[not(*[local-name() = 'optional'][. = 'true'])]"
            + "/*[local-name() = 'artifactId']";

    @Test
    void theCoreBringsOnlyItsHashAndAnnotations() throws XPathExpressionException {
        assertThat(librariesForcedBy(BloomGuard.class)).containsExactlyInAnyOrder("hash4j", "jspecify");
    }

    @Test
    void theStarterAddsOnlyCaffeine() throws XPathExpressionException {
        assertThat(librariesForcedBy(BloomGuarded.class))
                .containsExactlyInAnyOrder("bloom-guard-core", "caffeine", "jspecify");
    }

    private static List<String> librariesForcedBy(Class<?> published) throws XPathExpressionException {
        String jar =
                published.getProtectionDomain().getCodeSource().getLocation().toString();
        InputSource pom = new InputSource(jar.replaceFirst("\\.jar$", ".pom"));
        NodeList names = (NodeList) XPathFactory.newInstance().newXPath().evaluate(FORCED, pom, XPathConstants.NODESET);
        return IntStream.range(0, names.getLength())
                .mapToObj(i -> names.item(i).getTextContent())
                .toList();
    }
}
