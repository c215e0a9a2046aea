package dev.bloomguard.compatibility;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** A request to Actuator. The path is relative to {@code /actuator}, and may hold {@code {name}} for a guard's name. */
record Route(String method, String path, String body) {

    private static final Pattern TABLE_ROW =
            Pattern.compile("(?m)^\\| `(GET|POST|DELETE) ?([^`]*)`(?: with `([^`]*)`)?");
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    /** Reads the table of the endpoint's requests. Only the manual lists actions such as {@code rebuild}. */
    static List<Route> listedIn(String manualPage) {
        return TABLE_ROW
                .matcher(manualPage)
                .results()
                .map(row -> new Route(row.group(1), "/bloomguard" + row.group(2), Objects.toString(row.group(3), "")))
                .toList();
    }

    /** Tells whether this request is one for that operation, whose path has variables such as {@code {action}}. */
    boolean reaches(String operationMethod, String operationPath) {
        return method.equals(operationMethod) && path.matches("/" + operationPath.replaceAll("\\{\\w+}", "[^/]+"));
    }

    /** Sends the request, and describes the answer: a line for its status, and one for each JSON field with its type. */
    Set<String> answer(String actuatorUrl, String guard) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(actuatorUrl + path.replace("{name}", guard)))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
        Set<String> lines = new TreeSet<>(Set.of("status " + response.statusCode()));
        describe("$", new ObjectMapper().readTree(response.body()), lines);
        return lines;
    }

    private static void describe(String place, JsonNode node, Set<String> lines) {
        lines.add(place + ": " + node.getNodeType());
        node.properties().forEach(field -> describe(place + "." + field.getKey(), field.getValue(), lines));
    }
}
