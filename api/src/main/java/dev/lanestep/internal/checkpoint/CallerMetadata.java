package dev.lanestep.internal.checkpoint;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Json;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * The caller's own strings. They are one JSON object in ASCII, cut into numbered pieces, so that
 * any key and any value survives, and none meets a limit of the header or a key of ours.
 */
public final class CallerMetadata {
  private static final String SERIES = "metadata";

  private static final int PIECE_CHARS = 4000;
  private static final int MAX_PIECES = 500;

  /** The most that it adds to a header, in which each character may need an escape. */
  static final long MAX_BYTES = MAX_PIECES * (2L * PIECE_CHARS + 32);

  private final Map<Integer, String> pieces = new TreeMap<>();

  /** The pieces to be written, which do not depend on the order of the map. */
  public static List<String> pieces(Map<String, String> metadata) throws IOException {
    Map<String, String> sorted = new TreeMap<>();
    metadata.forEach(
        (key, value) ->
            sorted.put(
                Objects.requireNonNull(key, "a key of the metadata is null"),
                Objects.requireNonNull(value, () -> "the metadata \"" + key + "\" is null")));
    if (sorted.isEmpty()) {
      return List.of();
    }
    StringWriter out = new StringWriter();
    try (JsonGenerator json = Json.FACTORY.createGenerator(out)) {
      json.setHighestNonEscapedChar('~').writeStartObject();
      for (Map.Entry<String, String> entry : sorted.entrySet()) {
        json.writeStringField(entry.getKey(), entry.getValue());
      }
      json.writeEndObject();
    }
    StringBuffer text = out.getBuffer();
    Arguments.check(
        text.length() <= MAX_PIECES * PIECE_CHARS,
        "the metadata has %d characters as JSON, of at most %d; keep large data in a frozen"
            + " parameter, or in a file that the metadata names",
        text.length(),
        MAX_PIECES * PIECE_CHARS);
    List<String> pieces = new ArrayList<>();
    for (int at = 0; at < text.length(); at += PIECE_CHARS) {
      pieces.add(text.substring(at, Math.min(text.length(), at + PIECE_CHARS)));
    }
    return pieces;
  }

  /** Writes pieces as fields of a header's metadata. */
  public static void write(JsonGenerator json, List<String> pieces) throws IOException {
    for (int i = 0; i < pieces.size(); i++) {
      json.writeStringField(Keys.numbered(SERIES, i), pieces.get(i));
    }
  }

  /** Pieces that no others take more room than. */
  static List<String> longestPieces() {
    return Collections.nCopies(MAX_PIECES, "\\".repeat(PIECE_CHARS));
  }

  /** Takes a field of a checkpoint's metadata, and says whether it was a piece of the caller's. */
  public boolean keep(String key, String value) {
    int number = Keys.numberIn(SERIES, key);
    return number >= 0 && number < MAX_PIECES && pieces.putIfAbsent(number, value) == null;
  }

  /** What the pieces say. */
  public Map<String, String> parse() throws IOException {
    Map<String, String> metadata = new LinkedHashMap<>();
    if (pieces.isEmpty()) {
      return metadata;
    }
    try (JsonParser json = Json.FACTORY.createParser(String.join("", pieces.values()))) {
      boolean sound = json.nextToken() == JsonToken.START_OBJECT;
      for (String key; sound && (key = json.nextFieldName()) != null; ) {
        sound = json.nextToken() == JsonToken.VALUE_STRING;
        metadata.put(key, json.getText());
      }
      if (!sound || json.nextToken() != null || !pieces.containsKey(pieces.size() - 1)) {
        throw Header.damaged("the caller's metadata is not one object of strings");
      }
    } catch (JsonProcessingException e) {
      throw Header.damaged("the caller's metadata is not JSON: " + e.getOriginalMessage());
    }
    return metadata;
  }
}
