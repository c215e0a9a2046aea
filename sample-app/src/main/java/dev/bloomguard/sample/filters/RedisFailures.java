package dev.bloomguard.sample.filters;

import dev.bloomguard.redis.FilterLostException;
import org.redisson.client.RedisException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** A guard carries on without Redis. A filter that lives there cannot: it throws, and never guesses. */
@RestControllerAdvice
class RedisFailures {
    private static final Logger log = LoggerFactory.getLogger(RedisFailures.class);

    @ExceptionHandler
    ProblemDetail lost(FilterLostException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
    }

    @ExceptionHandler
    ProblemDetail unreachable(RedisException e) {
        log.warn("Redis failed", e);
        return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, "Redis failed. Try again later.");
    }
}
