' What the ribbon's commands read from a sheet. Only ConvertToArray is for worksheet functions too.
Option Explicit
Option Private Module

' Returns the packed used range, with its dates near centerRow, and the visible rows.
' While the range exceeds MAX_CELLS, an isolated last column beyond lastRequiredColumn is dropped as stray cells.
Public Function PackSheet(ByVal sheet As Worksheet, ByVal centerRow As Long, ByVal lastRequiredColumn As Long) As Variant
    Dim block As Range, trimmedBlock As Range, remainingColumnCount As Long
    Set block = TrimToData(sheet.UsedRange)
    Do While block.CountLarge > MAX_CELLS
        remainingColumnCount = block.Columns.Count - 1
        Set trimmedBlock = TrimToData(block.Resize(block.Rows.Count, remainingColumnCount))
        If trimmedBlock.Columns.Count = remainingColumnCount Or block.Column + remainingColumnCount <= lastRequiredColumn Then Exit Do
        Set block = trimmedBlock
    Loop
    PackSheet = Array(PackArea(block, True, centerRow - block.Row + 1), ListVisibleRows(sheet))
End Function

' Returns the last used row, then the first and last row of each run of visible rows.
Private Function ListVisibleRows(ByVal sheet As Worksheet) As Variant
    Dim runs() As Long, visibleCells As Range, area As Range, lastRow As Long, rowIndex As Long, lastIndex As Long
    lastRow = sheet.UsedRange.Row + sheet.UsedRange.Rows.Count - 1
    On Error Resume Next
    Set visibleCells = sheet.Cells(1, 1).Resize(lastRow, 1).EntireRow.SpecialCells(xlCellTypeVisible)
    On Error GoTo 0
    If visibleCells Is Nothing Then
        ' SpecialCells fails on a protected sheet, and where it finds nothing.
        ReDim runs(0 To 2 * lastRow)
        For rowIndex = 1 To lastRow
            If Not sheet.Rows(rowIndex).Hidden Then AddRun runs, lastIndex, rowIndex, rowIndex
        Next rowIndex
    Else
        ReDim runs(0 To 2 * visibleCells.Areas.Count)
        For Each area In visibleCells.Areas
            AddRun runs, lastIndex, area.Row, area.Row + area.Rows.Count - 1
        Next area
    End If
    runs(0) = lastRow
    ReDim Preserve runs(0 To lastIndex)
    ListVisibleRows = runs
End Function

Private Sub AddRun(ByRef runs() As Long, ByRef lastIndex As Long, ByVal firstRow As Long, ByVal lastRow As Long)
    runs(lastIndex + 1) = firstRow
    runs(lastIndex + 2) = lastRow
    lastIndex = lastIndex + 2
End Sub

' Returns each name that is scoped to sheet, followed by its RefersTo.
Public Function ListDefinedNames(ByVal sheet As Worksheet) As Variant
    Dim entries As New Collection, definedName As Name
    For Each definedName In sheet.Names
        entries.Add definedName.Name
        entries.Add definedName.RefersTo
    Next definedName
    ListDefinedNames = ConvertToArray(entries)
End Function

Public Function ListSheetNames(ByVal book As Workbook) As Variant
    Dim entries As New Collection, sheet As Object
    For Each sheet In book.Sheets
        entries.Add sheet.Name
    Next sheet
    ListSheetNames = ConvertToArray(entries)
End Function

' Microsoft does not document Worksheet.Copy after a hidden sheet, so copies are placed after this sheet.
Public Function FindLastVisibleSheet(ByVal book As Workbook) As Object
    Dim sheet As Object
    For Each sheet In book.Sheets
        If sheet.Visible = xlSheetVisible Then Set FindLastVisibleSheet = sheet
    Next sheet
End Function

' Returns items as a zero-based array, or Empty if there are none.
Public Function ConvertToArray(ByVal items As Collection) As Variant
    Dim elements() As Variant, item As Variant, i As Long
    If items.Count = 0 Then Exit Function
    ReDim elements(0 To items.Count - 1)
    ' A Collection is a linked list, so indexing it would take quadratic time.
    For Each item In items
        elements(i) = item
        i = i + 1
    Next item
    ConvertToArray = elements
End Function
