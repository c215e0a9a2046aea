package dev.bloomguard.filter;

import java.io.IOException;
import java.io.OutputStream;

/** A filter in this process's memory. Checks take no lock. Not for users to implement. */
public interface LocalBloomFilter extends BloomFilter {

    /**
     * Saves the filter for {@link BloomFilter#readFrom}, with every key that was added before this call. Checks go on
     * meanwhile; adds to a scalable filter wait. The stream is flushed and stays open.
     */
    void writeTo(OutputStream out) throws IOException;
}
