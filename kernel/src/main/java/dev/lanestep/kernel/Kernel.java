package dev.lanestep.kernel;

import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.Optional;

/**
 * A loop in one {@link Form}. The build derives each subclass from a hand-written loop. It trusts
 * its arguments.
 */
public abstract class Kernel {
  /** What {@link #fixedForm} gives a class that serves any form. */
  protected static final long ANY_FORM = -1;

  protected final long form;

  protected Kernel(long form) {
    this.form = form;
  }

  /** Whether the JVM has the Vector API, which this module may then use. */
  public static boolean findVectorApi() {
    Optional<Module> api = ModuleLayer.boot().findModule("jdk.incubator.vector");
    if (api.isPresent()) {
      Kernel.class.getModule().addReads(api.get());
    }
    return api.isPresent();
  }

  /**
   * Runs the loop. Its first two operands are the {@linkplain Operand#base bases} of some memory,
   * each with its own offset, and the others follow in {@code state}. The scalar kernels take only
   * arrays.
   *
   * @param stateAt is added to the start of each operand in {@code state}
   * @return the loop's sum, or 0 if it has none
   * @throws Throwable only what the memory does, as when a segment has been closed
   */
  public abstract double run(
      Step step,
      Adjustments adjustments,
      Object first,
      int firstAt,
      Object second,
      int secondAt,
      Operand[] state,
      int stateAt,
      int length)
      throws Throwable;

  /**
   * This kernel as a class of its own, in which the form is a constant. The JIT then drops every
   * branch of other forms, and nothing that happens to another form can undo its compilation.
   *
   * @param classFile the bytes of this kernel's class
   */
  public final Kernel specialize(byte[] classFile) throws ReflectiveOperationException {
    Class<?> copy = lookup().defineHiddenClassWithClassData(classFile, form, true).lookupClass();
    return (Kernel) copy.getConstructor(long.class).newInstance(form);
  }

  protected abstract Lookup lookup();

  /** The form that a class was {@linkplain #specialize specialized} for. */
  protected static long fixedForm(Lookup own) {
    try {
      Long form = MethodHandles.classData(own, ConstantDescs.DEFAULT_NAME, Long.class);
      return form == null ? ANY_FORM : form;
    } catch (IllegalAccessException e) {
      throw new LinkageError("a kernel must pass its own lookup", e);
    }
  }
}
