package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.step.Member;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The keys of a checkpoint. A parameter's are {@code role/name}. No role has a slash and no other
 * key has one, so no choice of names makes two keys collide.
 */
public final class Keys {
  private static final int LONGEST_ROLE = 64;
  private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{4})");
  private static final Pattern NUMBER = Pattern.compile("0|[1-9]\\d{0,8}");

  private Keys() {}

  static String of(String role, Member member) {
    return role + '/' + escape(member.tensor.name);
  }

  /** One of a series of keys. */
  static String numbered(String series, int number) {
    return series + '.' + number;
  }

  /** Undoes {@link #numbered}; -1 if the key is not of this series. */
  static int numberIn(String series, String key) {
    String number = key.startsWith(series + '.') ? key.substring(series.length() + 1) : "";
    return NUMBER.matcher(number).matches() ? Integer.parseInt(number) : -1;
  }

  /** No key of these members has more characters than this. */
  static int longest(List<Member> members) {
    return LONGEST_ROLE
        + members.stream().mapToInt(m -> escape(m.tensor.name).length()).max().orElse(0);
  }

  /** Writes {@code %} and unpaired surrogates, which UTF-8 cannot hold, as {@code %XXXX}. */
  static String escape(String name) {
    StringBuilder escaped = new StringBuilder(name.length());
    for (int i = 0, point; i < name.length(); i += Character.charCount(point)) {
      point = name.codePointAt(i);
      if (point == '%' || Character.getType(point) == Character.SURROGATE) {
        escaped.append('%').append(HexFormat.of().withUpperCase().toHexDigits((char) point));
      } else {
        escaped.appendCodePoint(point);
      }
    }
    return escaped.length() == name.length() ? name : escaped.toString(); // Shared if unchanged.
  }

  /** Undoes {@link #escape}. */
  public static String unescape(String name) {
    return ESCAPE
        .matcher(name)
        .replaceAll(
            code ->
                Matcher.quoteReplacement(
                    String.valueOf((char) HexFormat.fromHexDigits(code.group(1)))));
  }
}
