package dev.bloomguard.sample.demo;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.sample.catalogue.Catalogue;
import dev.bloomguard.sample.catalogue.Product;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import net.ttddyy.dsproxy.QueryInfo;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Looks a product up in the usual way, and finds out what answered. Totals cannot tell that, because a flood moves them
 * all at once. So this watches what the calling thread does, and which statements carry the SKU.
 */
@Component
class TracedLookups {
    private final Catalogue catalogue;
    private final QueryCounter queries;
    private final CacheVisits cacheVisits;

    TracedLookups(Catalogue catalogue, QueryCounter queries, CacheVisits cacheVisits) {
        this.catalogue = catalogue;
        this.queries = queries;
        this.cacheVisits = cacheVisits;
    }

    enum Answerer {
        FILTER,
        /** The filter, and the guard read the key log meanwhile. */
        LOG,
        CONFIRMATION,
        CACHE,
        QUERY
    }

    /** {@code guarded} is false if the guard was switched off, as during a flood without it. */
    record Lookup(@Nullable Product product, Answerer answeredBy, boolean guarded) {}

    Lookup find(String sku, BloomGuard guard) {
        Statements statements = new Statements(Product.normalSku(sku));
        long visitsBefore = cacheVisits.ofThisThread();
        GuardStatus before = guard.status();

        Optional<Product> product = queries.watch(statements, () -> catalogue.find(sku));

        GuardStatus after = guard.status();
        Answerer answerer;
        if (cacheVisits.ofThisThread() > visitsBefore) {
            answerer = statements.queried ? Answerer.QUERY : Answerer.CACHE;
        } else if (statements.guardAskedForSku && after.confirmed() > before.confirmed()) {
            // The recheck also asks about rejected SKUs, but it confirms no lookup.
            answerer = Answerer.CONFIRMATION;
        } else {
            answerer = statements.guardReadLog ? Answerer.LOG : Answerer.FILTER;
        }
        boolean guarded = before.mode() == GuardMode.ENFORCE && after.mode() == GuardMode.ENFORCE;
        return new Lookup(product.orElse(null), answerer, guarded);
    }

    /** Notes what the database is asked during the lookup of one SKU. */
    private static final class Statements implements Consumer<QueryInfo> {
        private final Thread caller = Thread.currentThread();
        private final String sku;
        private volatile boolean queried;
        private volatile boolean guardAskedForSku;
        private volatile boolean guardReadLog;

        Statements(String sku) {
            this.sku = sku;
        }

        @Override
        public void accept(QueryInfo statement) {
            if (!QueryCounter.isTheGuards(statement)) {
                if (Thread.currentThread().equals(caller)) {
                    queried = true;
                }
            } else if (carriesSku(statement)) {
                guardAskedForSku = true;
            } else if (statement.getQuery().contains("bloom_guard_log")) {
                guardReadLog = true;
            }
        }

        /** A parameter is recorded as the arguments of its setter: the index, and then the value. */
        private boolean carriesSku(QueryInfo statement) {
            return statement.getParametersList().stream()
                    .flatMap(List::stream)
                    .anyMatch(parameter -> sku.equals(parameter.getArgs()[1]));
        }
    }
}
