package dev.lanestep.internal.weights;

import dev.lanestep.internal.checkpoint.CallerMetadata;
import dev.lanestep.internal.checkpoint.Keys;
import dev.lanestep.internal.checkpoint.SavedHeader;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One safetensors file, checked as far as it can be. Of a checkpoint it shows only the weights. */
final class WeightFile {
  /** The types that can be weights, by their names in a header. */
  static final Map<String, Dtype> FLOATING =
      Map.of("F64", Dtype.F64, "F32", Dtype.F32, "F16", Dtype.F16, "BF16", Dtype.BF16);

  private static final String WEIGHTS = "weights/";

  final Map<String, Entry> tensors;
  final Map<String, String> metadata;
  final boolean isCheckpoint;

  private final SafetensorsReader reader;

  WeightFile(RandomAccessFile file) throws IOException {
    Contents all = new Contents();
    reader = new SafetensorsReader(file, Header.ANY_KEY, all);
    isCheckpoint = "lanestep".equals(all.metadata.get("format"));
    if (isCheckpoint) {
      SavedHeader.checkVersion(all.metadata.getOrDefault("version", ""));
      reader.verify();
    } else {
      reader.checkLength();
    }
    checkLayout(all.tensors);
    tensors = isCheckpoint ? weightsAmong(all.tensors) : all.tensors;
    metadata = isCheckpoint ? callersAmong(all.metadata) : all.metadata;
  }

  InputStream bytesOf(Entry entry) {
    return reader.peek(entry);
  }

  /** Throws if a checkpoint is no longer what was verified. */
  void checkUnchanged() throws IOException {
    if (isCheckpoint) {
      reader.data().transferTo(OutputStream.nullOutputStream());
      reader.checkUnchanged();
    }
  }

  /** The format wants each byte in exactly one tensor, which also shows most damage to a number. */
  private static void checkLayout(Map<String, Entry> tensors) throws IOException {
    List<Map.Entry<String, Entry>> inOrder = new ArrayList<>(tensors.entrySet());
    inOrder.sort(
        Map.Entry.comparingByValue(
            Comparator.comparingLong(Entry::begin).thenComparingLong(Entry::end)));
    long offset = 0;
    for (Map.Entry<String, Entry> tensor : inOrder) {
      Entry entry = tensor.getValue();
      if (entry.begin() != offset || !fillsItsBytes(entry)) {
        throw Header.damaged("the offsets or the shape of \"" + tensor.getKey() + "\" are wrong");
      }
      offset = entry.end();
    }
  }

  /** Other types are only ever skipped, and new ones keep coming, so their width is not asked. */
  private static boolean fillsItsBytes(Entry entry) {
    Dtype dtype = FLOATING.get(entry.dtype());
    long bytes = entry.end() - entry.begin();
    try {
      return dtype == null ? bytes >= 0 : bytes == dtype.bytes(entry.shape());
    } catch (ArithmeticException overflow) {
      return false;
    }
  }

  private static Map<String, Entry> weightsAmong(Map<String, Entry> tensors) {
    Map<String, Entry> weights = new LinkedHashMap<>();
    tensors.forEach(
        (key, entry) -> {
          if (key.startsWith(WEIGHTS)) {
            weights.put(Keys.unescape(key.substring(WEIGHTS.length())), entry);
          }
        });
    return weights;
  }

  private static Map<String, String> callersAmong(Map<String, String> metadata) throws IOException {
    CallerMetadata callers = new CallerMetadata();
    metadata.forEach(callers::keep);
    return callers.parse();
  }

  private static final class Contents implements Header.Visitor {
    final Map<String, Entry> tensors = new LinkedHashMap<>();
    final Map<String, String> metadata = new LinkedHashMap<>();

    @Override
    public void metadata(String key, String value) {
      metadata.put(key, value);
    }

    @Override
    public void tensor(String key, Entry entry) throws IOException {
      if (tensors.put(key, entry) != null) {
        throw Header.damaged("it has \"" + key + "\" twice");
      }
    }

    @Override
    public void checksum(String key, Entry entry) throws IOException {
      tensor(key, entry);
    }
  }
}
