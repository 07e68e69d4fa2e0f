package dev.lanestep.internal.safetensors;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.StreamReadConstraints;

/** Jackson, made to behave alike in every version from 2.14. */
public final class Json {
  /** Has no limit on names and strings: {@link Header} has its own, which hold in any version. */
  public static final JsonFactory FACTORY = factory();

  private Json() {}

  private static JsonFactory factory() {
    JsonFactoryBuilder builder = new JsonFactoryBuilder();
    builder.disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES); // It would keep every key.
    try {
      var limits = StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE);
      builder.streamReadConstraints(limits.build());
      builder.streamReadConstraints(limits.maxNameLength(Integer.MAX_VALUE).build());
    } catch (LinkageError older) {
      // The limit on strings came with 2.15, and that on names with 2.16: there is none to lift.
    }
    return builder.build();
  }
}
