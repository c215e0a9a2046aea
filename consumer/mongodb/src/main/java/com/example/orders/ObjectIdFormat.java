package com.example.orders;

import dev.bloomguard.key.KeyFormat;
import org.bson.types.ObjectId;

class ObjectIdFormat implements KeyFormat {

    /** Spring Data looks up 24 hexadecimal digits, in either case, as an ObjectId, and other text as it is. */
    static Object toId(Object key) {
        return key instanceof String text && ObjectId.isValid(text) ? new ObjectId(text) : key;
    }

    @Override
    public long hash(Object key) {
        boolean known = key instanceof ObjectId || key instanceof String;
        return known ? KeyFormat.exact().hash(toId(key).toString()) : CANNOT_TELL;
    }

    @Override
    public String id() {
        return "object-id";
    }
}
