package dev.lanestep.internal.rule;

/**
 * The step of a rule that a single loop cannot take. One is made for each step and thread, with the
 * {@link Stage}s that it needs, and is then given one tensor after another at its {@link Site}. No
 * tensor is empty.
 */
public interface Routine {
  /**
   * Reserves the {@linkplain Site#scratch scratch memory} that the site's tensor needs, which then
   * serves later steps too.
   *
   * @return the work of {@link #run}, in units of one SGD update
   */
  long reserve();

  /** Steps the site's tensor. Others may have been written, so it neither fails nor allocates. */
  void run();
}
