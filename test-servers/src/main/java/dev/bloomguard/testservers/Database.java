package dev.bloomguard.testservers;

/** Where to reach one database over JDBC. The user has every privilege. */
public record Database(String url, String user, String password) {}
