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
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A rule as a checkpoint records it: a JSON object of its name and its options. */
final class RuleJson {
  private static final String NAME = "name";

  /** The options that are no numbers, and still leave the state's meaning alone. */
  private static final Set<String> FREE_SWITCHES =
      Set.of(
          "nesterov",
          "biasCorrection",
          "simpleCorrection",
          "decoupledWeightDecay",
          "rateAdjustment",
          "epsilonPlacement");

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

  /** Says how the options in {@code text} differ, and refuses what would misread the state. */
  static List<String> differences(String text, Options rule) throws IOException, Mismatch {
    Map<String, Object> saved = parse(text);
    Object name = saved.remove(NAME);
    if (!rule.rule().equals(name)) {
      throw new Mismatch("its rule is " + name + " in the file, but " + rule.rule() + " here");
    }
    List<String> differences = new ArrayList<>();
    Map<String, Object> defaults = rule.defaults();
    for (Map.Entry<String, Object> option : rule.values().entrySet()) {
      Object there = plain(saved.getOrDefault(option.getKey(), defaults.get(option.getKey())));
      Object here = plain(option.getValue());
      if (there.equals(here)) {
        continue;
      }
      String difference =
          "%s's %s is %s in the file, but %s here".formatted(name, option.getKey(), there, here);
      if (there.getClass() != here.getClass()
          || !(here instanceof Double || FREE_SWITCHES.contains(option.getKey()))) {
        throw new Mismatch(difference + ", which gives the state another meaning");
      }
      differences.add(difference);
    }
    saved.keySet().removeAll(defaults.keySet());
    if (!saved.isEmpty()) {
      throw new Mismatch(
          "%s has options %s in the file, which this version lacks"
              .formatted(name, saved.keySet()));
    }
    return differences;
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
    if (value instanceof Number number) {
      return number.doubleValue() + 0.0;
    }
    return value instanceof Boolean ? value : String.valueOf(value);
  }
}
