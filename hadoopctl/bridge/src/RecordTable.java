package godwit.bridge;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A map's records in memory. While that pays, a record seen before only raises a count, so that it is sorted once. */
final class RecordTable {
  /** An entry is these four ints, then its key and value, padded with zeros to whole words. */
  private static final int PARTITION = 0, KEY_LENGTH = 4, VALUE_LENGTH = 8, COUNT = 12, HEADER = 16;
  /** What an entry takes beyond that, in the hash table and while it is sorted. */
  private static final int OVERHEAD = 32;
  /** Hashing stops when a window of records this long held few repeats. */
  private static final int WINDOW = 1 << 17, FEW_REPEATS = WINDOW / 8;
  private static final int FIRST_SIZE = 1 << 12;
  private static final long MIX = 0x9e3779b97f4a7c15L;

  private final Order order;
  private final int partitions, limit;
  private ByteBuffer arena = view(new byte[FIRST_SIZE]), incoming = arena;
  /** Open addressing: a hash above an entry's offset plus one. Null once hashing has stopped. */
  private long[] slots = new long[FIRST_SIZE];
  private int used, entries, added, repeats;

  RecordTable(Order order, int partitions, int limit) {
    this.order = order;
    this.partitions = partitions;
    this.limit = limit;
  }

  private static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  private static int padded(int length) {
    return (length + Long.BYTES - 1) & -Long.BYTES;
  }

  boolean isFull() {
    return used + (long) OVERHEAD * entries >= limit || added == Integer.MAX_VALUE;
  }

  void clear() {
    used = entries = added = repeats = 0;
    slots = new long[FIRST_SIZE];
  }

  /** Takes a record from an Encoder. */
  void add(int partition, Records record) {
    int size = padded(record.keyLength + record.valueLength);
    if (slots == null || !countRepeat(partition, record, size)) append(partition, record, size);
    if (++added % WINDOW == 0) {
      if (repeats < FEW_REPEATS) slots = null;
      repeats = 0;
    }
  }

  /** Counts the record if the table has it, and otherwise points a slot at where it is about to go. */
  private boolean countRepeat(int partition, Records record, int size) {
    if (incoming.array() != record.data) incoming = view(record.data);
    long mixed = partition;
    for (int i = 0; i < size; i += Long.BYTES) mixed = (Long.rotateLeft(mixed, 29) ^ incoming.getLong(i)) * MIX;
    int hash = (int) ((mixed ^ mixed >>> 32) * MIX >>> 32), mask = slots.length - 1, at = hash & mask;
    for (long slot; (slot = slots[at]) != 0; at = (at + 1) & mask) {
      int entry = (int) slot - 1;
      if ((int) (slot >>> 32) == hash && holds(entry, partition, record, size)) {
        arena.putInt(entry + COUNT, arena.getInt(entry + COUNT) + 1);
        repeats++;
        return true;
      }
    }
    slots[at] = (long) hash << 32 | used + 1;
    if (2 * entries > slots.length) growSlots();
    return false;
  }

  private boolean holds(int entry, int partition, Records record, int size) {
    if (arena.getInt(entry + PARTITION) != partition || arena.getInt(entry + KEY_LENGTH) != record.keyLength
        || arena.getInt(entry + VALUE_LENGTH) != record.valueLength) return false;
    for (int i = 0; i < size; i += Long.BYTES) {
      if (arena.getLong(entry + HEADER + i) != incoming.getLong(i)) return false;
    }
    return true;
  }

  private void growSlots() {
    long[] old = slots;
    slots = new long[2 * old.length];
    int mask = slots.length - 1;
    for (long slot : old) {
      if (slot == 0) continue;
      int at = (int) (slot >>> 32) & mask;
      while (slots[at] != 0) at = (at + 1) & mask;
      slots[at] = slot;
    }
  }

  private void append(int partition, Records record, int size) {
    int end = Math.addExact(used, HEADER + size);
    if (end > arena.capacity()) arena = view(Arrays.copyOf(arena.array(), (int) Math.max(end, Math.min(limit, 4L * end))));
    arena.putInt(used + PARTITION, partition).putInt(used + KEY_LENGTH, record.keyLength);
    arena.putInt(used + VALUE_LENGTH, record.valueLength).putInt(used + COUNT, 1);
    System.arraycopy(record.data, 0, arena.array(), used + HEADER, size);
    used = end;
    entries++;
  }

  /** Returns each partition's records in order. They are valid until the table is cleared. */
  Records[] sort() {
    slots = null;
    Cursor a = new Cursor(null, null, 0, 0), b = new Cursor(null, null, 0, 0);
    int[] next = new int[partitions + 1];
    for (int entry = 0; entry < used; entry = a.load(entry)) next[arena.getInt(entry + PARTITION) + 1]++;
    for (int partition = 0; partition < partitions; partition++) next[partition + 1] += next[partition];

    long[] prefixes = new long[entries];
    int[] offsets = new int[entries];
    for (int entry = 0; entry < used; ) {
      int place = next[arena.getInt(entry + PARTITION)]++;
      offsets[place] = entry;
      entry = a.load(entry);
      prefixes[place] = order.prefix(a.data, a.start, a.keyLength);
    }

    PrefixSort sort = new PrefixSort(prefixes, offsets, (first, second) -> {
      a.load(first);
      b.load(second);
      return order.byRecord(a, b);
    });
    Records[] sorted = new Records[partitions];
    for (int partition = 0, from = 0; partition < partitions; from = next[partition++]) {
      sort.sort(from, next[partition]);
      sorted[partition] = new Cursor(prefixes, offsets, from, next[partition]);
    }
    return sorted;
  }

  private final class Cursor extends Records {
    private final long[] prefixes;
    private final int[] offsets;
    private final int end;
    private int place;

    Cursor(long[] prefixes, int[] offsets, int from, int end) {
      this.prefixes = prefixes;
      this.offsets = offsets;
      this.place = from;
      this.end = end;
      data = arena.array();
    }

    /** Moves to an entry, and returns the offset of the one after it. */
    int load(int entry) {
      start = entry + HEADER;
      keyLength = arena.getInt(entry + KEY_LENGTH);
      valueLength = arena.getInt(entry + VALUE_LENGTH);
      count = arena.getInt(entry + COUNT);
      return start + padded(keyLength + valueLength);
    }

    @Override
    boolean next() {
      if (place == end) return false;
      prefix = prefixes[place];
      load(offsets[place++]);
      return true;
    }
  }
}
