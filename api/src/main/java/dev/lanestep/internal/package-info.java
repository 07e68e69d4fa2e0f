/** What every package of the library uses. Nothing under this one is exported. */
package dev.lanestep.internal;
