package dev.lanestep.internal.weights;

import dev.lanestep.internal.Arguments;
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
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Saves weights. It watches the tiles that it writes, and only if one has a value that is not
 * finite does it look whether the old file has that value in that place too, as with a mask.
 */
public final class WeightsWriter {
  private final Path path;
  private final Set<NamedWeights> suspects = new LinkedHashSet<>();

  private WeightsWriter(Path path) {
    this.path = path;
  }

  public static void save(Path path, List<NamedWeights> parameters) throws IOException {
    Arguments.check(
        !ShardIndex.isIndex(path),
        "%s would be taken for an index of shards; end its name in .safetensors",
        path);
    Set<String> keys = new HashSet<>();
    for (NamedWeights parameter : parameters) {
      Arguments.check(
          keys.add(parameter.key()),
          "%s has the name of another in the file; names must be unique",
          parameter);
      Arguments.check(
          !parameter.key().equals(Header.METADATA)
              && StandardCharsets.UTF_8.newEncoder().canEncode(parameter.key()),
          "%s has a name that safetensors reserves, or that is not valid Unicode; rename it",
          parameter);
    }
    try {
      WeightLocks.take(parameters, false, () -> new WeightsWriter(path).write(parameters));
    } catch (IOException e) {
      throw WeightsLoader.failure("cannot save " + path, e);
    }
  }

  private void write(List<NamedWeights> parameters) throws IOException {
    parameters.forEach(parameter -> parameter.locks().mark.checkWhole(parameter));
    // The transformers library looks for this mark of PyTorch's layout.
    var file =
        new SafetensorsWriter<>(
            json -> json.writeStringField("format", "pt"), parameters, /* plain= */ true);
    AtomicFile.replace(
        path,
        out -> {
          file.write(out, this::readAndInspect);
          checkMayReplace();
        });
  }

  private void readAndInspect(NamedWeights parameter, int at, int count, Tile tile) {
    parameter.memory().read(at, count, parameter.arrayOf(tile));
    Dtype dtype = parameter.dtype();
    for (int i = 0; i < count; i++) {
      if (!Double.isFinite(tile.get(dtype, i))) {
        suspects.add(parameter);
        return;
      }
    }
  }

  private void checkMayReplace() throws IOException {
    if (suspects.isEmpty() || Files.notExists(path) || Files.size(path) == 0) {
      return;
    }
    try (RandomAccessFile file = SafetensorsReader.open(path)) {
      WeightFile old = readable(file);
      for (NamedWeights parameter : suspects) {
        Entry entry = old == null ? null : old.tensors.get(parameter.key());
        Dtype dtype = entry == null ? null : WeightFile.FLOATING.get(entry.dtype());
        if (old != null
            && entry != null
            && dtype != null
            && dtype.bytes(entry.shape()) == dtype.bytes(parameter.shape())) {
          compare(parameter, old.bytesOf(entry), dtype);
        } else {
          compare(parameter, null, parameter.dtype());
        }
      }
    }
  }

  private static @Nullable WeightFile readable(RandomAccessFile file) {
    try {
      return new WeightFile(file);
    } catch (IOException unreadable) {
      return null; // It may be sound all the same, so every bad value counts as new.
    }
  }

  private static void compare(NamedWeights parameter, @Nullable InputStream old, Dtype oldType)
      throws IOException {
    Tile now = new Tile();
    Tile before = new Tile();
    for (int at = 0, count; at < parameter.memory().length; at += count) {
      count = Math.min(Tile.LENGTH, parameter.memory().length - at);
      parameter.memory().read(at, count, parameter.arrayOf(now));
      if (old != null) {
        before.read(old, oldType, count);
      }
      for (int i = 0; i < count; i++) {
        double value = now.get(parameter.dtype(), i);
        if (!Double.isFinite(value) && Double.compare(value, before.get(oldType, i)) != 0) {
          throw new IOException(
              ("the weights have diverged (%s at index %s is %s), so the file is left as it was;"
                      + " load it to go back, or save to a new path")
                  .formatted(parameter, at + i, value));
        }
      }
    }
  }
}
