"""The COM server that xlwings' DLL starts: `python -I -m regxl.excel.server CLSID`. Other arguments are ignored."""

import os
import sys

from regxl.excel.constants import UDF_MODULE

if __name__ == "__main__":
    # Excel's working directory is often the workbook's, and Windows cannot move a process's working directory.
    os.chdir(sys.prefix)
    from regxl.excel.safe_xlwings import disable_reload, serve

    disable_reload(UDF_MODULE)
    serve(sys.argv[1])
