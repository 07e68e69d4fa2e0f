package dev.lanestep;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The JSON header of a safetensors file. It keeps only what it finds under known keys, so the
 * memory it takes is set by the optimizer, whatever the file holds.
 */
final class SafetensorsHeader {
  static final String METADATA = "__metadata__";

  /** The limit of the format itself. */
  private static final long MAX_BYTES = 100_000_000;

  private static final int MAX_DEPTH = 3;
  private static final int MAX_RANK = 16;
  private static final int MAX_DIGITS = 20;

  /** Of a value, and of a key unless a longer one is known. */
  private static final int MAX_CHARS = 4096;

  /** A tensor, with its byte range counted from the end of the header. */
  record Entry(String dtype, List<Long> shape, long begin, long end) {}

  /** The first key that was not known. */
  @Nullable String stranger;

  /** How many of the known keys are tensors. */
  int tensorCount;

  /** Where the last tensor ends, known or not. */
  long dataBytes;

  private final Keys keys;
  private final @Nullable String[] values;
  private final @Nullable Entry[] entries;

  // Most values, types and shapes repeat from one parameter to the next, and are kept once.
  private final Map<String, String> texts = new HashMap<>();
  private final Map<List<Long>, List<Long>> shapes = new HashMap<>();

  /** A header that is empty until it is read. */
  SafetensorsHeader(Keys keys) {
    this.keys = keys;
    values = new String[keys.count];
    entries = new Entry[keys.count];
  }

  @Nullable String value(Key key) {
    return values[key.number()];
  }

  boolean hasTensor(Key key) {
    return entries[key.number()] != null;
  }

  Entry entry(Key key) throws IOException {
    Entry entry = entries[key.number()];
    if (entry == null) {
      throw lacks(key);
    }
    return entry;
  }

  /** Where a tensor that the header has begins. */
  long begin(Key key) {
    return Objects.requireNonNull(entries[key.number()]).begin;
  }

  /** Parses all of {@code in}. */
  void read(InputStream in) throws IOException {
    int maxChars = Math.max(MAX_CHARS, keys.longest);
    JsonFactory factory =
        JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(
                StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNumberLength(MAX_DIGITS)
                    .maxNameLength(maxChars)
                    .maxStringLength(maxChars)
                    .build())
            .build();
    try (JsonParser json =
        factory.createParser(new InputStreamReader(in, StandardCharsets.UTF_8.newDecoder()))) {
      readAll(json);
    } catch (StreamConstraintsException e) {
      throw new IOException("its header is past a limit: " + e.getOriginalMessage(), e);
    } catch (JsonProcessingException e) {
      throw new IOException("its header is damaged: " + e.getOriginalMessage(), e);
    } catch (CharacterCodingException e) {
      throw new IOException("its header is damaged: it is not UTF-8", e);
    }
  }

  static void checkSize(long bytes) throws IOException {
    if (Long.compareUnsigned(bytes, MAX_BYTES) > 0) {
      throw pastLimit("it has " + Long.toUnsignedString(bytes) + " bytes", MAX_BYTES);
    }
  }

  static IOException lacks(Key key) {
    return damaged("it lacks \"" + key + "\"");
  }

  static IOException damaged(String fault) {
    return new IOException("its header is damaged: " + fault);
  }

  private void readAll(JsonParser json) throws IOException {
    expectNext(json, JsonToken.START_OBJECT, "an object");
    for (String key; (key = json.nextFieldName()) != null; ) {
      expectNext(json, JsonToken.START_OBJECT, "an object");
      if (key.equals(METADATA)) {
        readMetadata(json);
      } else {
        Entry entry = readEntry(json, key);
        dataBytes = Math.max(dataBytes, entry.end);
        int number = numberOf(key);
        if (number != Keys.UNKNOWN) {
          List<Long> shape = once(shapes, entry.shape);
          entry = new Entry(once(texts, entry.dtype), shape, entry.begin, entry.end);
          keep(entries, number, key, entry);
          tensorCount++;
        }
      }
    }
    if (json.nextToken() != null) {
      throw damaged("it goes on after its end");
    }
  }

  private void readMetadata(JsonParser json) throws IOException {
    for (String key; (key = json.nextFieldName()) != null; ) {
      expectNext(json, JsonToken.VALUE_STRING, "a string");
      int number = numberOf(key);
      if (number != Keys.UNKNOWN) {
        keep(values, number, key, once(texts, text(json)));
      }
    }
  }

  private static Entry readEntry(JsonParser json, String key) throws IOException {
    String dtype = null;
    List<Long> shape = null;
    List<Long> range = List.of();
    for (String field; (field = json.nextFieldName()) != null; ) {
      switch (field) {
        case "dtype" -> {
          expectNext(json, JsonToken.VALUE_STRING, "a string");
          dtype = text(json);
        }
        case "shape" -> shape = readSizes(json);
        case "data_offsets" -> range = readSizes(json);
        default -> {
          json.nextToken();
          throw unexpected(json, "dtype, shape or data_offsets");
        }
      }
    }
    if (dtype == null || shape == null || range.size() != 2) {
      throw damaged("\"" + key + "\" lacks a dtype, a shape or two offsets");
    }
    return new Entry(dtype, shape, range.get(0), range.get(1));
  }

  private static List<Long> readSizes(JsonParser json) throws IOException {
    expectNext(json, JsonToken.START_ARRAY, "an array");
    List<Long> sizes = new ArrayList<>(2);
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (!json.hasToken(JsonToken.VALUE_NUMBER_INT) || json.getLongValue() < 0) {
        throw unexpected(json, "a size");
      }
      if (sizes.size() == MAX_RANK) {
        throw pastLimit("an array has too many elements", MAX_RANK);
      }
      sizes.add(json.getLongValue());
    }
    return List.copyOf(sizes);
  }

  private int numberOf(String key) {
    int number = keys.numberOf(key);
    if (number == Keys.UNKNOWN && stranger == null) {
      stranger = key;
    }
    return number;
  }

  private static String text(JsonParser json) throws IOException {
    String text = json.getText();
    if (text.length() > MAX_CHARS) { // The parser's own limit rises with the longest key.
      throw pastLimit("a value has " + text.length() + " characters", MAX_CHARS);
    }
    return text;
  }

  private static <V> V once(Map<V, V> seen, V value) {
    return seen.computeIfAbsent(value, first -> first);
  }

  private static <V> void keep(@Nullable V[] kept, int number, String key, V value)
      throws IOException {
    if (kept[number] != null) {
      throw damaged("it has \"" + key + "\" twice");
    }
    kept[number] = value;
  }

  private static void expectNext(JsonParser json, JsonToken token, String expected)
      throws IOException {
    if (json.nextToken() != token) {
      throw unexpected(json, expected);
    }
  }

  private static IOException unexpected(JsonParser json, String expected) throws IOException {
    long at = json.currentTokenLocation().getCharOffset();
    json.skipChildren(); // If it nests too deeply, that is the better diagnosis.
    return damaged("expected " + expected + " near character " + at);
  }

  private static IOException pastLimit(String excess, long limit) {
    return new IOException("its header is past a limit: " + excess + ", of at most " + limit);
  }
}
