package dev.lanestep.internal.weights;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Overlaps;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.kernel.Form;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Loads weights from a file, or from the shards of an index. {@link #prepare} checks and allocates
 * everything, and changes nothing; {@link #apply} marks the weights until they are whole.
 */
public final class WeightsLoader implements Closeable {
  private record Copy(NamedWeights into, Dtype dtype, InputStream bytes, int file, long offset) {}

  private final Path path;
  private final List<NamedWeights> parameters;
  private final Map<String, String> metadata = new LinkedHashMap<>();
  private final Set<String> unused = new LinkedHashSet<>();
  private final List<Copy> copies = new ArrayList<>();
  private final List<WeightFile> sources = new ArrayList<>();
  private final Tile tile = new Tile();

  /** They stay open, so that a save that replaces one meanwhile does no harm. */
  private final List<RandomAccessFile> files = new ArrayList<>();

  public WeightsLoader(Path path, List<NamedWeights> parameters) {
    this.path = path;
    this.parameters = parameters;
  }

  /** Refuses all that could go wrong, short of a failing device. */
  public void prepare() throws IOException {
    Overlaps overlaps = new Overlaps();
    parameters.forEach(each -> each.memory().addTo(overlaps.of(each.name(), "weights")));
    overlaps.check();
    RandomAccessFile file = open(path);
    try {
      if (ShardIndex.isIndex(path)) {
        planShards(new ShardIndex(path, file));
      } else {
        plan(new WeightFile(file), parameters);
      }
    } catch (IOException e) {
      throw failure("cannot load " + path, e);
    }
    parameters.forEach(parameter -> unused.remove(parameter.key()));
    copies.sort(Comparator.comparingInt(Copy::file).thenComparingLong(Copy::offset));
  }

  public Map<String, String> metadata() {
    return metadata;
  }

  /** The names of the tensors that no parameter asked for. */
  public List<String> unused() {
    return List.copyOf(unused);
  }

  /** Writes the weights. */
  public void apply() throws IOException {
    try {
      WeightLocks.take(parameters, true, this::replaceAll);
    } catch (IOException e) {
      throw failure("the weights need another load, as only part of " + path + " was read", e);
    }
  }

  @Override
  public void close() throws IOException {
    for (int i = 0; i < files.size(); i++) {
      files.get(i).close();
    }
  }

  /** Some exceptions have only a path for a message, or nothing: their class is the cause. */
  static IOException failure(String what, IOException cause) {
    boolean plain = cause.getClass() == IOException.class;
    return new IOException(what + ": " + (plain ? cause.getMessage() : cause), cause);
  }

  private RandomAccessFile open(Path file) throws IOException {
    files.add(SafetensorsReader.open(file));
    return files.get(files.size() - 1);
  }

  private void planShards(ShardIndex index) throws IOException {
    checkNames(index.shards.keySet(), parameters);
    unused.addAll(index.shards.keySet());
    Map<String, List<NamedWeights>> byShard = new LinkedHashMap<>();
    for (NamedWeights parameter : parameters) {
      String shard = Objects.requireNonNull(index.shards.get(parameter.key()));
      byShard.computeIfAbsent(shard, name -> new ArrayList<>()).add(parameter);
    }
    for (Map.Entry<String, List<NamedWeights>> shard : byShard.entrySet()) {
      try {
        plan(new WeightFile(open(index.locate(shard.getKey()))), shard.getValue());
      } catch (IOException e) {
        throw failure("shard \"" + shard.getKey() + "\"", e);
      }
    }
  }

  private void plan(WeightFile file, List<NamedWeights> wanted) throws IOException {
    checkNames(file.tensors.keySet(), wanted);
    sources.add(file);
    metadata.putAll(file.metadata);
    unused.addAll(file.tensors.keySet());
    for (NamedWeights parameter : wanted) {
      Entry entry = Objects.requireNonNull(file.tensors.get(parameter.key()));
      Dtype dtype = WeightFile.FLOATING.get(entry.dtype());
      if (dtype == null) {
        throw new IOException(
            "%s is %s in the file, but weights must be F32, F64, F16 or BF16"
                .formatted(parameter, entry.dtype()));
      }
      checkShape(parameter, entry, dtype, file.isCheckpoint);
      if (dtype == Dtype.F64 && parameter.dtype() == Dtype.F32) {
        checkFitsFloats(parameter, file.bytesOf(entry));
      }
      copies.add(new Copy(parameter, dtype, file.bytesOf(entry), files.size(), entry.begin()));
    }
  }

  private static void checkNames(Set<String> names, List<NamedWeights> wanted) throws IOException {
    List<NamedWeights> missing =
        wanted.stream().filter(parameter -> !names.contains(parameter.key())).toList();
    if (missing.isEmpty()) {
      return;
    }
    String others = missing.size() == 1 ? "" : ", nor for " + (missing.size() - 1) + " more";
    String advice =
        names.isEmpty()
            ? "it has no tensors at all"
            : "its nearest names are %s. Pass a function that renames, or leave out what is new"
                .formatted(NearestNames.to(missing.get(0).key(), names));
    throw new IOException("it has no tensor for " + missing.get(0) + others + "; " + advice);
  }

  private static void checkShape(
      NamedWeights parameter, Entry entry, Dtype dtype, boolean inCheckpoint) throws IOException {
    // A checkpoint has a vector where it did not know the shape, as version 1 never did.
    boolean sizeDecides = !parameter.shaped() || (inCheckpoint && entry.shape().size() == 1);
    if (sizeDecides
        ? dtype.bytes(entry.shape()) == dtype.bytes(List.of((long) parameter.memory().length))
        : entry.shape().equals(parameter.shape())) {
      return;
    }
    List<Long> reversed = new ArrayList<>(entry.shape());
    Collections.reverse(reversed);
    throw new IOException(
        "%s has the shape %s in the file, but %s here%s"
            .formatted(
                parameter,
                entry.shape(),
                parameter.shape(),
                reversed.equals(parameter.shape())
                    ? "; one is transposed, so load it in the file's shape and transpose it"
                    : ""));
  }

  /** Rounding is what the caller asked for; turning a number into infinity is not. */
  private void checkFitsFloats(NamedWeights parameter, InputStream bytes) throws IOException {
    for (int at = 0, count; at < parameter.memory().length; at += count) {
      count = Math.min(Tile.LENGTH, parameter.memory().length - at);
      tile.read(bytes, Dtype.F64, count);
      for (int i = 0; i < count; i++) {
        double value = tile.doubles[i];
        if (Float.isInfinite((float) value) && Double.isFinite(value)) {
          throw new IOException(
              "%s has %s at index %s in the file, which is too large for a float; load it as double"
                  .formatted(parameter, value, at + i));
        }
      }
    }
  }

  private void replaceAll() throws IOException {
    parameters.forEach(parameter -> parameter.locks().mark.checkNotAveraged(parameter));
    parameters.forEach(parameter -> parameter.locks().mark.beginReplacing());
    copyAll();
    for (WeightFile source : sources) {
      source.checkUnchanged();
    }
    for (int i = 0; i < parameters.size(); i++) {
      parameters.get(i).locks().mark.endLoad();
    }
  }

  private void copyAll() throws IOException {
    for (int i = 0; i < copies.size(); i++) {
      Copy copy = copies.get(i);
      Memory memory = copy.into.memory();
      for (int at = 0, count; at < memory.length; at += count) {
        count = Math.min(Tile.LENGTH, memory.length - at);
        if (memory.kind == Form.ARRAY) { // Saves a copy, which is a third of the time for BF16.
          tile.read(copy.bytes, copy.dtype, count, memory.base, memory.start + at);
        } else {
          tile.read(copy.bytes, copy.dtype, count, copy.into.arrayOf(tile), 0);
          memory.write(copy.into.arrayOf(tile), at, count, 0);
        }
      }
    }
  }
}
