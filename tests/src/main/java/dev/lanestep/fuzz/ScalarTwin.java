package dev.lanestep.fuzz;

import dev.lanestep.Backend;
import dev.lanestep.reference.Setup;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A second copy of Lanestep in this JVM, forced to the scalar back end. It runs a scenario on one
 * thread and without its restarts and interrupts, so equal bits show that none of these matters.
 */
final class ScalarTwin {
  private static final String BACKEND = "lanestep.backend";

  private final Function<byte[], List<Long>> runner;
  private final String backend;

  @SuppressWarnings("unchecked") // It is a Runner, of a class that this loader cannot name.
  ScalarTwin() {
    // Each copy reads the property once; ours must have done so before it changes.
    var unused = Backend.describe();
    String previous = System.setProperty(BACKEND, "scalar");
    try {
      Object copy =
          new Isolation().loadClass(Runner.class.getName()).getConstructor().newInstance();
      runner = (Function<byte[], List<Long>>) copy;
      backend = ((Supplier<String>) copy).get();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("a second copy of Lanestep could not be loaded", e);
    } finally {
      if (previous == null) {
        System.clearProperty(BACKEND);
      } else {
        System.setProperty(BACKEND, previous);
      }
    }
  }

  /** The twin's {@link Backend#describe}. */
  String backend() {
    return backend;
  }

  /** Throws a {@link Mismatch} unless the twin's steps have these fingerprints. */
  void compare(Scenario scenario, List<Long> fingerprints) {
    Setup setup = scenario.setup();
    List<Call> calls = scenario.calls().stream().flatMap(ScalarTwin::undisturbed).toList();
    byte[] plain = serialize(new Scenario(setup.with(setup.settings().withThreads(1)), calls));
    List<Long> twins;
    try {
      twins = runner.apply(plain);
    } catch (RuntimeException e) {
      throw new Mismatch("the scalar back end", e);
    }
    for (int step = 0; step < twins.size(); step++) {
      if (!twins.get(step).equals(fingerprints.get(step))) {
        throw new Mismatch(
            "bits",
            "step " + (step + 1) + " differs from an uninterrupted scalar run on one thread");
      }
    }
  }

  private static Stream<Call> undisturbed(Call call) {
    if (call instanceof Call.Interrupted interrupted) {
      return undisturbed(interrupted.call());
    }
    if (call instanceof Call.FromTwoThreads race) {
      return Stream.concat(
          Collections.nCopies(race.times(), race.call()).stream(), Stream.of(new Call.Step()));
    }
    boolean idle =
        call instanceof Call.Restart
            || call instanceof Call.LoadDamaged
            || call instanceof Call.FailingSave;
    return idle ? Stream.of() : Stream.of(call);
  }

  private static byte[] serialize(Scenario scenario) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(scenario);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** The twin's side. Only the JDK's types can cross between the copies. */
  public static final class Runner implements Function<byte[], List<Long>>, Supplier<String> {
    @Override
    public List<Long> apply(byte[] scenario) {
      try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(scenario))) {
        return Trial.run(new LanestepSubject(), (Scenario) in.readObject(), new Tally());
      } catch (IOException | ClassNotFoundException e) {
        throw new IllegalStateException("the scenario could not be read back", e);
      }
    }

    @Override
    public String get() {
      return Backend.describe();
    }
  }

  /** Defines Lanestep's classes afresh, and shares all others. */
  private static final class Isolation extends ClassLoader {
    Isolation() {
      super(ScalarTwin.class.getClassLoader());
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      if (!name.startsWith("dev.lanestep.")) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null) {
          throw new ClassNotFoundException(name);
        }
        byte[] code = in.readAllBytes();
        return defineClass(name, code, 0, code.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }
}
