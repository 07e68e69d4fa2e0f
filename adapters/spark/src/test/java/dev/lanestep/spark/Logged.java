package dev.lanestep.spark;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;

/** What the adapter logs. */
final class Logged {
  private Logged() {}

  static String during(Runnable action) {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
    Logger logger = Logger.getLogger("dev.lanestep.spark");
    logger.addHandler(handler);
    try {
      action.run();
    } finally {
      logger.removeHandler(handler);
      handler.close();
    }
    return log.toString(StandardCharsets.UTF_8);
  }
}
