package dev.bloomguard.sharing.internal;

/** One guard's place among those who write its rows: the two things that the engine needs of any way of sharing. */
public record Membership(Voucher voucher, Announcer announcer) {}
