package dev.lanestep.internal.weights;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.lanestep.internal.safetensors.Json;
import dev.lanestep.internal.safetensors.OtherFormats;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A file such as {@code model.safetensors.index.json}, which says which shard has each tensor. */
final class ShardIndex {
  private static final String MAP = "weight_map";

  /** The name of each tensor's file. */
  final Map<String, String> shards = new LinkedHashMap<>();

  private final Path path;

  ShardIndex(Path path, RandomAccessFile file) throws IOException {
    this.path = path.toAbsolutePath();
    OtherFormats.refusePointer(file);
    try (JsonParser json = Json.FACTORY.createParser(new FileInputStream(file.getFD()))) {
      json.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
      read(json);
    } catch (JsonProcessingException e) {
      throw invalid(e.getOriginalMessage(), e.getLocation());
    }
    if (shards.isEmpty()) {
      throw new IOException(
          "it is not an index of shards, as it lists no tensors under \"%s\"; load a file such as"
                  .formatted(MAP)
              + " model.safetensors or model.safetensors.index.json");
    }
    for (String shard : shards.values()) {
      checkName(shard);
    }
  }

  static boolean isIndex(Path path) {
    return path.toString().toLowerCase(Locale.ROOT).endsWith(".json");
  }

  /**
   * Finds a shard. A link may lead into the index's folder, or into the one where the index itself
   * really is: in a download cache, all of a model's files are links into one other folder.
   */
  Path locate(String shard) throws IOException {
    Path file = path.resolveSibling(shard);
    if (Files.notExists(file)) {
      throw new IOException("there is no such file beside the index");
    }
    Path real = file.toRealPath();
    if (!real.startsWith(folderOf(path).toRealPath())
        && !real.startsWith(folderOf(path.toRealPath()))) {
      throw new IOException(
          "it is a link to a file outside the index's folder; move or copy that file here");
    }
    return real;
  }

  private void checkName(String shard) throws IOException {
    Path name;
    try {
      name = path.getFileSystem().getPath(shard).normalize();
    } catch (InvalidPathException e) {
      throw new IOException("it names a shard \"" + shard + "\", which no file can be called", e);
    }
    if (name.getRoot() != null || name.startsWith("..")) {
      throw new IOException(
          "it names the shard \"%s\"; an index may not reach outside its folder, so put the shard"
                  .formatted(shard)
              + " there and give only its name");
    }
  }

  private void read(JsonParser json) throws IOException {
    expect(json, JsonToken.START_OBJECT, "an object");
    for (String key; (key = json.nextFieldName()) != null; ) {
      if (key.equals(MAP)) {
        expect(json, JsonToken.START_OBJECT, "an object from tensors to files");
        for (String tensor; (tensor = json.nextFieldName()) != null; ) {
          expect(json, JsonToken.VALUE_STRING, "the name of a file for \"" + tensor + "\"");
          shards.put(tensor, json.getText().intern());
        }
      } else {
        json.nextToken();
        json.skipChildren();
      }
    }
    if (json.nextToken() != null) {
      throw invalid("it goes on after its end", json.currentTokenLocation());
    }
  }

  private static void expect(JsonParser json, JsonToken token, String what) throws IOException {
    if (json.nextToken() != token) {
      throw invalid("expected " + what, json.currentTokenLocation());
    }
  }

  private static IOException invalid(String fault, @Nullable JsonLocation at) {
    return new IOException(
        "it is not a valid index"
            + (at == null ? "" : " at line " + at.getLineNr())
            + ": "
            + fault);
  }

  private static Path folderOf(Path file) {
    return Objects.requireNonNull(file.getParent());
  }
}
