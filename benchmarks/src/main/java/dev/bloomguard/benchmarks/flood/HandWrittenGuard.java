package dev.bloomguard.benchmarks.flood;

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
import org.redisson.config.Config;

/**
 * The advice that a careful team puts around the sample's repository. It adds a key before the row is saved, and when its
 * filter fails, it lets the call through.
 */
record HandWrittenGuard(Predicate<String> filter, Consumer<String> adder) implements MethodInterceptor {

    /** The same room for new keys, and the same error rate, as a guard has. */
    private static final int CAPACITY = Customers.PRODUCTS * 8 / 7;

    private static final double ERROR_RATE = 0.001;

    static HandWrittenGuard overGuava(List<String> skus) {
        BloomFilter<CharSequence> filter = BloomFilter.create(Funnels.unencodedCharsFunnel(), CAPACITY, ERROR_RATE);
        skus.forEach(filter::put);
        return new HandWrittenGuard(filter::mightContain, filter::put);
    }

    /** The first pod fills the filter. */
    static HandWrittenGuard overRedisson(String address, Supplier<List<String>> skus) {
        Config config = new Config();
        // With the default retries, every call would hang for seconds while Redis is away.
        config.useSingleServer().setAddress(address).setRetryAttempts(0).setTimeout(1_000);
        RBloomFilter<String> filter = Redisson.create(config).getBloomFilter("hand-written");
        if (filter.tryInit(CAPACITY, ERROR_RATE)) {
            Lists.partition(skus.get(), 1_000).forEach(filter::add);
        }
        return new HandWrittenGuard(filter::contains, filter::add);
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
                case "existsBySku" -> filter.test((String) arguments[0]) ? null : false;
                case "save" -> {
                    adder.accept(((Product) arguments[0]).getSku());
                    yield null;
                }
                default -> null;
            };
        } catch (RuntimeException filterFailed) {
            return null;
        }
    }
}
