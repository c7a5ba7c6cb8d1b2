"""The LibreOffice Calc extension: its source, its builder, its installer and its worker process."""
