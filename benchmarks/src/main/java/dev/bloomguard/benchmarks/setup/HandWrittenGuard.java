package dev.bloomguard.benchmarks.setup;

import com.google.common.collect.Lists;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import dev.bloomguard.sample.catalogue.Product;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/**
 * The advice that a careful team puts around a repository. It adds a key before the row is saved, and when its filter
 * fails, it lets the call through.
 */
public record HandWrittenGuard(Predicate<String> filter, Consumer<String> adder, Runnable shutdown)
        implements MethodInterceptor, AutoCloseable {

    /** The same as a guard's default. */
    private static final double ERROR_RATE = 0.001;

    public static HandWrittenGuard overGuava(List<String> skus) {
        BloomFilter<CharSequence> filter =
                BloomFilter.create(Funnels.unencodedCharsFunnel(), capacity(skus.size()), ERROR_RATE);
        skus.forEach(filter::put);
        return new HandWrittenGuard(filter::mightContain, filter::put, () -> {});
    }

    /** The first to use this Redis fills the filter. */
    public static HandWrittenGuard overRedisson(String address, Supplier<List<String>> stored) {
        Config config = new Config();
        // With the default retries, every call would hang for seconds while Redis is away.
        config.useSingleServer().setAddress(address).setRetryAttempts(0).setTimeout(1_000);
        RedissonClient redisson = Redisson.create(config);
        RBloomFilter<String> filter = redisson.getBloomFilter("hand-written", StringCodec.INSTANCE);
        if (!filter.isExists()) {
            List<String> skus = stored.get();
            filter.tryInit(capacity(skus.size()), ERROR_RATE);
            Lists.partition(skus, 1_000).forEach(filter::add);
        }
        return new HandWrittenGuard(filter::contains, filter::add, redisson::shutdown);
    }

    /** The same room for new keys as a guard has. */
    private static int capacity(int keys) {
        return Math.max(100_000, keys * 8 / 7);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object rejection = rejectionOf(call.getMethod().getName(), call.getArguments());
        return rejection != null ? rejection : call.proceed();
    }

    private @Nullable Object rejectionOf(String method, Object[] arguments) {
        try {
            return switch (method) {
                case "findBySku" -> filter.test((String) arguments[0]) ? null : Optional.empty();
                case "save", "saveAndFlush" -> {
                    adder.accept(((Product) arguments[0]).getSku());
                    yield null;
                }
                default -> null;
            };
        } catch (RuntimeException filterFailed) {
            return null;
        }
    }

    @Override
    public void close() {
        shutdown.run();
    }
}
