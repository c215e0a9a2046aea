package com.example.orders;

import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoIterable;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.key.KeyFormat;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.stereotype.Component;

@Component
class OrderIds implements QueryableKeySource {

    private final MongoCollection<Document> orders;

    OrderIds(MongoTemplate mongo) {
        // A secondary, or a majority read, may not have the newest documents yet.
        orders = mongo.getCollection("orders")
                .withReadPreference(ReadPreference.primary())
                .withReadConcern(ReadConcern.LOCAL);
    }

    @Override
    public KeyFormat keyFormat() {
        return new ObjectIdFormat();
    }

    @Override
    public void forEach(Consumer<Object> sink) {
        findIds(Filters.empty()).forEach(sink);
    }

    @Override
    public boolean[] exist(List<Object> keys) {
        // An id may be stored as an ObjectId or as text.
        Set<Object> spellings = new HashSet<>();
        keys.forEach(key -> Collections.addAll(spellings, ObjectIdFormat.toId(key), key.toString()));
        Set<Object> found = findIds(Filters.in("_id", spellings)).into(new HashSet<>());
        boolean[] exist = new boolean[keys.size()];
        for (int i = 0; i < exist.length; i++) {
            exist[i] = found.contains(ObjectIdFormat.toId(keys.get(i)));
        }
        return exist;
    }

    private MongoIterable<Object> findIds(Bson filter) {
        return orders.find(filter)
                .projection(Projections.include("_id"))
                .map(order -> ObjectIdFormat.toId(order.get("_id")));
    }
}
