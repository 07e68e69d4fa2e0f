package dev.lanestep.contract;

import dev.lanestep.Backend;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Trains under a class loader that shows no class files, so that no vector kernel can be made. */
public final class FailedWarmUpRun implements Runnable {
  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    List<URL> path = new ArrayList<>();
    for (String entry : ChildJvm.CLASS_PATH.split(File.pathSeparator, -1)) {
      path.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader secretive =
        new URLClassLoader(path.toArray(new URL[0]), ClassLoader.getPlatformClassLoader()) {
          @Override
          public InputStream getResourceAsStream(String name) {
            return null;
          }
        }) {
      ((Runnable)
              secretive.loadClass(FailedWarmUpRun.class.getName()).getConstructor().newInstance())
          .run();
    }
  }

  /** Prints what {@link Fingerprint} does, once the warm-up has failed. */
  @Override
  public void run() {
    Layer layer = new Layer("w", Storage.FLOAT, Layer.filled(1 << 17, 1));
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).build();
    while (Backend.describe().startsWith("vector")) {
      optimizer.step();
      LockSupport.parkNanos(10_000_000);
    }
    Fingerprint.main(new String[0]);
  }
}
