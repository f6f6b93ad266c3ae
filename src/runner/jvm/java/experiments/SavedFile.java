package flakelab;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;

/** A file's content, or its absence, at the snapshot. */
final class SavedFile {
  private static final String TEMP_FOLDER = "$TMPDIR/";

  private final File file;
  private final boolean existed;
  /** It is null for a folder. */
  private final byte[] content;

  SavedFile(String name) throws IOException {
    boolean isTemporary = name.startsWith(TEMP_FOLDER);
    file = isTemporary ? new File(System.getenv("TMPDIR"), name.substring(TEMP_FOLDER.length())) : new File(name);
    existed = file.exists();
    content = file.isFile() ? Files.readAllBytes(file.toPath()) : null;
  }

  void restore() throws IOException {
    if (!existed) {
      delete(file);
    } else if (content == null) {
      Files.createDirectories(file.toPath());
    } else {
      Files.createDirectories(file.toPath().getParent());
      try (OutputStream output = new FileOutputStream(file)) {
        output.write(content);
      }
    }
  }

  private static void delete(File file) throws IOException {
    File[] children = Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
    for (File child : children == null ? new File[0] : children) {
      delete(child);
    }
    Files.deleteIfExists(file.toPath());
  }
}
