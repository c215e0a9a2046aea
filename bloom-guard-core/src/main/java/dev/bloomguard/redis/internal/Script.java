package dev.bloomguard.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** A Lua script, with the digest by which Redis remembers it. Make each once, and keep it. */
public final class Script {

    private final String text;
    private final String sha1;

    public Script(String text) {
        this.text = text;
        try {
            this.sha1 =
                    HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(text.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-1.", e);
        }
    }

    public String text() {
        return text;
    }

    public String sha1() {
        return sha1;
    }

    /**
     * Describes a call of this script.
     *
     * @param keys at least one, and all in one slot of a Cluster
     * @param arguments a {@code byte[]} goes as it is, and anything else as its text in UTF-8
     */
    public ScriptCall call(List<String> keys, Object... arguments) {
        return new ScriptCall(
                this,
                List.copyOf(keys),
                Arrays.stream(arguments)
                        .map(argument -> argument instanceof byte[] bytes
                                ? bytes
                                : argument.toString().getBytes(UTF_8))
                        .toList());
    }
}
