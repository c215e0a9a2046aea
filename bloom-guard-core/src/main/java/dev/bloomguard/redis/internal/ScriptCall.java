package dev.bloomguard.redis.internal;

import java.util.List;

/** One run of a script, with its {@code KEYS} and {@code ARGV}. {@link Script#call} makes it. */
public record ScriptCall(Script script, List<String> keys, List<byte[]> arguments) {}
