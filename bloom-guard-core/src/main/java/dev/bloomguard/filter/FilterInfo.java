package dev.bloomguard.filter;

/**
 * How full a filter is. It is overfilled when it holds more keys than its capacity. An expiring filter holds the
 * keys of more than one window, so it may reach twice its capacity first.
 *
 * @param capacity the number of keys it holds within its error rate; for a filter that grows, before it next does
 * @param estimatedKeys about how many distinct keys it holds
 * @param bytes the memory that its bits take now
 * @param currentErrorRate about what share of absent keys pass now
 */
public record FilterInfo(long capacity, long estimatedKeys, long bytes, double currentErrorRate) {}
