package dev.lanestep.internal.checkpoint;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Json;
import java.io.IOException;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A rule as a checkpoint records it: a JSON object of its name and its options. */
final class RuleJson {
  private static final String NAME = "name";

  private RuleJson() {}

  static String write(Options rule) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = Json.FACTORY.createGenerator(text)) {
      json.writeStartObject();
      json.writeStringField(NAME, rule.rule());
      for (Map.Entry<String, Object> option : rule.values().entrySet()) {
        json.writePOJOField(option.getKey(), plain(option.getValue()));
      }
      json.writeEndObject();
    }
    return text.toString();
  }

  /** Says how the rule in {@code text} differs from {@code rule}, if it does. */
  static @Nullable String difference(String text, Options rule) throws IOException {
    Map<String, Object> saved = parse(text);
    Object name = saved.remove(NAME);
    if (!rule.rule().equals(name)) {
      return "its rule is " + name + " in the file, but " + rule.rule() + " here";
    }
    Map<String, Object> defaults = rule.defaults();
    for (Map.Entry<String, Object> option : rule.values().entrySet()) {
      Object there = plain(saved.getOrDefault(option.getKey(), defaults.get(option.getKey())));
      Object here = plain(option.getValue());
      if (!there.equals(here)) {
        return "%s's %s is %s in the file, but %s here"
            .formatted(name, option.getKey(), there, here);
      }
    }
    saved.keySet().removeAll(defaults.keySet());
    return saved.isEmpty()
        ? null
        : "%s has options %s in the file, which this version lacks".formatted(name, saved.keySet());
  }

  private static Map<String, Object> parse(String text) throws IOException {
    Map<String, Object> fields = new LinkedHashMap<>();
    try (JsonParser json = Json.FACTORY.createParser(text)) {
      if (json.nextToken() != JsonToken.START_OBJECT) {
        throw Header.damaged("a rule is not an object");
      }
      for (String field; (field = json.nextFieldName()) != null; ) {
        JsonToken token = json.nextToken();
        if (token.isNumeric()) {
          fields.put(field, json.getDoubleValue());
        } else {
          fields.put(field, token.isBoolean() ? json.getBooleanValue() : json.getText());
          json.skipChildren();
        }
      }
    } catch (JsonProcessingException e) {
      throw Header.damaged("a rule is not JSON: " + e.getOriginalMessage());
    }
    return fields;
  }

  /** An option as JSON holds it. Adding 0 makes the two zeros equal. */
  private static Object plain(@Nullable Object value) {
    if (value instanceof Double number) {
      return number + 0.0;
    }
    return value instanceof Boolean ? value : String.valueOf(value);
  }
}
