package dev.bloomguard.spring.internal.sql;

/** A token among its neighbours. */
record Place(Tokens level, int index) {

    Token token(int offset) {
        return level.at(index + offset);
    }

    Place moved(int offset) {
        return new Place(level, index + offset);
    }
}
