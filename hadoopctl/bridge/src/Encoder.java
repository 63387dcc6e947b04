package godwit.bridge;

import java.io.DataOutputStream;
import java.io.IOException;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.io.serializer.Serializer;
import org.apache.hadoop.mapred.JobConf;

/** Serialises what a mapper or combiner emits, one record at a time, and is then that record. */
final class Encoder extends Records {
  private final Bytes bytes = new Bytes();
  private final Class<?> keyClass, valueClass;
  private final Serializer<Object> keys, values;

  Encoder(JobConf conf) throws IOException {
    keyClass = conf.getMapOutputKeyClass();
    valueClass = conf.getMapOutputValueClass();
    keys = serializer(conf, keyClass);
    values = serializer(conf, valueClass);
    count = 1;
  }

  @SuppressWarnings("unchecked")
  private Serializer<Object> serializer(JobConf conf, Class<?> type) throws IOException {
    Serializer<Object> serializer = new SerializationFactory(conf).getSerializer((Class<Object>) type);
    if (serializer == null) throw new IOException("nothing in io.serializations can serialise " + type.getName());
    serializer.open(new DataOutputStream(bytes) {
      @Override
      public void write(int b) {
        bytes.write(b);
      }

      @Override
      public void write(byte[] from, int start, int length) {
        bytes.write(from, start, length);
      }
    });
    return serializer;
  }

  Records encode(Object key, Object value) throws IOException {
    if (key.getClass() != keyClass) throw mismatch("key", keyClass, key);
    if (value.getClass() != valueClass) throw mismatch("value", valueClass, value);
    bytes.length = 0;
    keys.serialize(key);
    keyLength = bytes.length;
    values.serialize(value);
    valueLength = bytes.length - keyLength;
    // RecordTable reads whole words, and expects zeros after the end.
    bytes.reserve(Long.BYTES);
    data = bytes.data;
    for (int i = 0; i < Long.BYTES; i++) data[bytes.length + i] = 0;
    return this;
  }

  /** In Hadoop's words, which users know and search for. */
  private static IOException mismatch(String part, Class<?> expected, Object got) {
    return new IOException("Type mismatch in " + part + " from map: expected " + expected.getName() + ", received " + got.getClass().getName());
  }

  @Override
  boolean next() {
    return false;
  }
}
