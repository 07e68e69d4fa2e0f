/** How a loop is called. The loops themselves are written in {@code loop}. */
package dev.lanestep.kernel;
