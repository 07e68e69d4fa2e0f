package dev.lanestep.internal.lbfgs;

import dev.lanestep.internal.checkpoint.CallerMetadata;
import dev.lanestep.internal.safetensors.AtomicFile;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import dev.lanestep.internal.safetensors.Tile;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The contents of an L-BFGS checkpoint: a safetensors file of vectors, with a checksum.
 *
 * @param fields our own metadata
 * @param callers the caller's
 */
record VectorFile(
    Map<String, String> fields, Map<String, String> callers, Map<String, double[]> vectors) {
  private static final String FORMAT = "lanestep-lbfgs";
  private static final String VERSION = "1";
  private static final int LONGEST_KEY = 64;

  @SuppressWarnings("ArrayRecordComponent") // It is only written.
  private record Vector(String key, double[] values) implements SafetensorsWriter.Described {
    @Override
    public Dtype dtype() {
      return Dtype.F64;
    }

    @Override
    public List<Long> shape() {
      return List.of((long) values.length);
    }
  }

  static void write(
      Path path, Map<String, String> fields, List<String> pieces, Map<String, double[]> vectors)
      throws IOException {
    var file =
        new SafetensorsWriter<>(
            json -> {
              json.writeStringField("format", FORMAT);
              json.writeStringField("version", VERSION);
              for (Map.Entry<String, String> field : fields.entrySet()) {
                json.writeStringField(field.getKey(), field.getValue());
              }
              CallerMetadata.write(json, pieces);
            },
            vectors.entrySet().stream().map(e -> new Vector(e.getKey(), e.getValue())).toList());
    AtomicFile.replace(
        path,
        out ->
            file.write(
                out,
                (vector, at, count, tile) ->
                    System.arraycopy(vector.values, at, tile.doubles, 0, count)));
  }

  static VectorFile read(Path path) throws IOException {
    Map<String, String> fields = new HashMap<>();
    Map<String, Entry> entries = new LinkedHashMap<>();
    CallerMetadata callers = new CallerMetadata();
    var visitor =
        new Header.Visitor() {
          @Override
          public void metadata(String key, String value) {
            if (!callers.keep(key, value)) {
              fields.put(key, value);
            }
          }

          @Override
          public void tensor(String key, Entry entry) {
            entries.put(key, entry);
          }
        };
    try (RandomAccessFile open = SafetensorsReader.open(path)) {
      SafetensorsReader reader = new SafetensorsReader(open, LONGEST_KEY, visitor);
      if (!FORMAT.equals(fields.get("format"))) {
        throw new IOException("it is not the checkpoint of an L-BFGS run");
      }
      if (!VERSION.equals(fields.get("version"))) {
        throw new IOException(
            "it has format version %s, and this release of Lanestep reads %s"
                .formatted(fields.get("version"), VERSION));
      }
      long bytes = reader.verify();
      Map<String, double[]> vectors = readVectors(reader.data(), entries, bytes);
      reader.checkUnchanged();
      return new VectorFile(fields, callers.parse(), vectors);
    }
  }

  private static Map<String, double[]> readVectors(
      InputStream data, Map<String, Entry> entries, long bytes) throws IOException {
    Map<String, double[]> vectors = new HashMap<>();
    Tile tile = new Tile();
    long next = 0;
    for (Map.Entry<String, Entry> named : entries.entrySet()) {
      Entry entry = named.getValue();
      long length = (entry.end() - entry.begin()) / Double.BYTES;
      if (!entry.dtype().equals("F64")
          || entry.begin() != next
          || length != (int) length
          || length < 0
          || entry.end() > bytes) {
        throw Header.damaged(named.getKey() + " is not the next vector of doubles");
      }
      next += length * Double.BYTES;
      double[] values = new double[(int) length];
      for (int at = 0, count; at < values.length; at += count) {
        count = Math.min(Tile.LENGTH, values.length - at);
        tile.read(data, Dtype.F64, count, values, at);
      }
      vectors.put(named.getKey(), values);
    }
    return vectors;
  }

  String field(String key) throws IOException {
    return find(fields, key);
  }

  double[] vector(String key) throws IOException {
    return find(vectors, key);
  }

  double[] vector(String key, int length) throws IOException {
    if (vector(key).length != length) {
      throw Header.damaged(key + " does not have " + length + " elements");
    }
    return vector(key);
  }

  private static <T> T find(Map<String, T> all, String key) throws IOException {
    if (!all.containsKey(key)) {
      throw Header.damaged("it lacks " + key);
    }
    return Objects.requireNonNull(all.get(key));
  }
}
