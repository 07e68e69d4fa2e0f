package dev.lanestep.fuzz;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How a call on a subject ended: with what it returned, if anything, or with what it threw. */
record Outcome(@Nullable Object result, @Nullable Throwable thrown) {
  /** A call that returns nothing. */
  interface Action {
    void run() throws IOException;
  }

  static Outcome of(Action call) {
    try {
      call.run();
      return new Outcome(null, null);
    } catch (IOException | RuntimeException | Mishap.InjectedError e) {
      return new Outcome(null, e);
    }
  }

  static Outcome returning(Supplier<Object> call) {
    AtomicReference<Object> result = new AtomicReference<>();
    Outcome ending = of(() -> result.set(call.get()));
    return new Outcome(result.get(), ending.thrown);
  }

  boolean threw(Class<? extends Throwable> type) {
    return type.isInstance(thrown);
  }

  void mustReturn() {
    if (thrown != null) {
      throw new Mismatch("the subject", thrown);
    }
  }

  void mustThrow(Class<? extends Throwable> type) {
    if (!threw(type)) {
      mustReturn();
      throw new Mismatch("outcome", "the call should throw " + type.getSimpleName());
    }
  }

  /** The same for calls that ended alike. */
  String summary() {
    return thrown == null ? String.valueOf(result) : thrown.getClass().getName();
  }
}
