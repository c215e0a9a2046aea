package dev.bloomguard.sample.demo;

import dev.bloomguard.BloomGuard;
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
        CONFIRMATION,
        CACHE,
        QUERY
    }

    record Lookup(@Nullable Product product, Answerer answeredBy) {}

    Lookup find(String sku, BloomGuard guard) {
        Statements statements = new Statements(Product.normalSku(sku));
        long visitsBefore = cacheVisits.ofThisThread();
        long confirmedBefore = guard.status().confirmed();

        Optional<Product> product = queries.watch(statements, () -> catalogue.find(sku));

        Answerer answerer;
        if (cacheVisits.ofThisThread() > visitsBefore) {
            answerer = statements.sentByCaller ? Answerer.QUERY : Answerer.CACHE;
        } else {
            // The recheck also asks about rejected SKUs, but it confirms no lookup.
            boolean confirmed = statements.sentByOthers && guard.status().confirmed() > confirmedBefore;
            answerer = confirmed ? Answerer.CONFIRMATION : Answerer.FILTER;
        }
        return new Lookup(product.orElse(null), answerer);
    }

    /** Notes who asks the database about one SKU. The guard asks on threads of its own. */
    private static final class Statements implements Consumer<QueryInfo> {
        private final Thread caller = Thread.currentThread();
        private final String sku;
        private volatile boolean sentByCaller;
        private volatile boolean sentByOthers;

        Statements(String sku) {
            this.sku = sku;
        }

        @Override
        public void accept(QueryInfo statement) {
            if (Thread.currentThread().equals(caller)) {
                sentByCaller = true;
            } else if (carriesSku(statement)) {
                sentByOthers = true;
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
