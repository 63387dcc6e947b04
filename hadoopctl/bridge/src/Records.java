package godwit.bridge;

/** A series of records, as a cursor. Keys and values are in Hadoop's serialisation. */
abstract class Records {
  /** Holds the current key at start, and its value straight after. */
  byte[] data;
  int start, keyLength, valueLength;
  /** How many times the record occurs in a row. */
  long count;
  /** Order.prefix of the key. */
  long prefix;

  /** Moves to the next record, or reports the end and frees what was held. */
  abstract boolean next();
}
