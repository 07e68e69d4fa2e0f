package dev.lanestep.bench;

import dev.lanestep.bench.jvm.Jvm;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs inside Maven, and starts {@link Main} in a JVM of its own. If that fails, this ends Maven
 * with its exit code, as Maven would bury the verdict under a stack trace.
 */
public final class Launcher {
  private Launcher() {}

  /** Takes the working folder, and then the arguments of {@code java} but for the class path. */
  public static void main(String[] args)
      throws IOException, InterruptedException, URISyntaxException {
    List<String> classPath = new ArrayList<>();
    for (URL entry : ((URLClassLoader) Launcher.class.getClassLoader()).getURLs()) {
      classPath.add(Path.of(entry.toURI()).toString());
    }
    List<String> command = new ArrayList<>();
    command.add(Jvm.currentHome().resolve("bin/java").toString());
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath)));
    command.addAll(List.of(args).subList(1, args.length));
    int code =
        new ProcessBuilder(command).directory(new File(args[0])).inheritIO().start().waitFor();
    if (code != 0) {
      System.exit(code);
    }
  }
}
